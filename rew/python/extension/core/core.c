/* The native half of the Python package, the same for every spec. `../native.py` describes its
   functions. They trust their arguments, all but those of `direct`, which come straight from the user. */
#include "hooks.h"

#include "direct.h"
#include "exchange.h"

static void after_fork(void) {
  generation++;
  unlock_pins();
}

static PyMethodDef functions[] = {
    {"adjust", core_adjust, METH_VARARGS, NULL},
    {"batch", core_batch, METH_VARARGS, NULL},
    {"bind_extern", core_bind_extern, METH_VARARGS, NULL},
    {"call", core_call, METH_VARARGS, NULL},
    {"child", core_child, METH_VARARGS, NULL},
    {"copy", core_copy, METH_VARARGS, NULL},
    {"decode", core_decode, METH_VARARGS, NULL},
    {"direct", core_direct, METH_VARARGS, NULL},
    {"encode", core_encode, METH_O, NULL},
    {"equal", core_equal, METH_VARARGS, NULL},
    {"from_table", core_from_table, METH_VARARGS, NULL},
    {"lend", core_lend, METH_O, NULL},
    {"load", core_load, METH_VARARGS, NULL},
    {"measure", core_measure, METH_O, NULL},
    {"new", core_new, METH_VARARGS, NULL},
    {"node", core_node, METH_O, NULL},
    {"parse", core_parse, METH_VARARGS, NULL},
    {"plan", core_plan, METH_VARARGS, NULL},
    {"reserve", core_reserve, METH_VARARGS, NULL},
    {"save", core_save, METH_VARARGS, NULL},
    {"scalar", core_scalar, METH_VARARGS, NULL},
    {"shrink", core_shrink, METH_O, NULL},
    {"state", core_state, METH_O, NULL},
    {"text", core_text, METH_VARARGS, NULL},
    {"to_table", core_to_table, METH_VARARGS, NULL},
    {"tree_type", core_tree_type, METH_VARARGS, NULL},
    {NULL, NULL, 0, NULL},
};

const core_services rew_python_services = {
    current_session, poll_session, session_stopped, keep_planes, call_python,
};

/* `raiser(status, message, errno, line, column, index)` raises the exception for a fault, and `refusal`
   is the class of the one for a callback's wrong result. */
PyObject *rew_python_core(PyObject *raiser, PyObject *refusal);
PyObject *rew_python_core(PyObject *raiser, PyObject *refusal) {
  rew_core = &rew_python_services;
  if (!raise_fault) pthread_atfork(lock_pins, unlock_pins, after_fork);
  Py_IncRef(raise_fault = raiser);
  Py_IncRef(wrong_type = refusal);
  if (!(handle_attribute = PyUnicode_InternFromString("_handle"))) return NULL;
  PyObject *module = PyModule_New("rew.python.core");
  if (module && PyModule_AddFunctions(module, functions) == 0) return module;
  Py_DecRef(module);
  return NULL;
}
