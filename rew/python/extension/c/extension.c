/* The native half of the Python package, the same for every spec. `../native.py` describes its
   functions. They trust their arguments, all but those of `direct`, which come straight from the user. */
#include "base/hooks.h"

#include "calls/direct.h"
#include "values/from_values.h"
#include "trees/tables.h"
#include "values/windows.h"

static void after_fork(void) {
  generation++;
  unlock_pins();
}

static PyMethodDef functions[] = {
    {"adjust", py_adjust, METH_VARARGS, NULL},
    {"batch", py_batch, METH_VARARGS, NULL},
    {"bind_extern", py_bind_extern, METH_VARARGS, NULL},
    {"call", py_call, METH_VARARGS, NULL},
    {"copy", py_copy, METH_VARARGS, NULL},
    {"decode", py_decode, METH_VARARGS, NULL},
    {"direct", py_direct, METH_VARARGS, NULL},
    {"encode", py_encode, METH_O, NULL},
    {"equal", py_equal, METH_VARARGS, NULL},
    {"fields", py_fields, METH_VARARGS, NULL},
    {"from_table", py_from_table, METH_VARARGS, NULL},
    {"from_value", py_from_value, METH_VARARGS, NULL},
    {"lend", py_lend, METH_O, NULL},
    {"limit_memory", py_limit_memory, METH_VARARGS, NULL},
    {"load", py_load, METH_VARARGS, NULL},
    {"measure", py_measure, METH_O, NULL},
    {"memory_limit", py_memory_limit, METH_O, NULL},
    {"nbytes", py_nbytes, METH_O, NULL},
    {"new", py_new, METH_VARARGS, NULL},
    {"parse", py_parse, METH_VARARGS, NULL},
    {"binding", py_binding, METH_VARARGS, NULL},
    {"reserve", py_reserve, METH_VARARGS, NULL},
    {"save", py_save, METH_VARARGS, NULL},
    {"scalar", py_scalar, METH_VARARGS, NULL},
    {"shrink", py_shrink, METH_O, NULL},
    {"state", py_state, METH_O, NULL},
    {"take_rows", py_take_rows, METH_VARARGS, NULL},
    {"text", py_text, METH_VARARGS, NULL},
    {"to_table", py_to_table, METH_VARARGS, NULL},
    {"to_value", py_to_value, METH_VARARGS, NULL},
    {"tree_type", py_tree_type, METH_VARARGS, NULL},
    {"twin", py_twin, METH_VARARGS, NULL},
    {"unfold", py_unfold, METH_VARARGS, NULL},
    {NULL, NULL, 0, NULL},
};

const extension_services rew_python_services = {
    current_session, poll_session, session_stopped, keep_planes, call_python,
    call_thunk, on_team_stack, on_own_stack, stack_bounds, &rew_this_heap,
};

/* `raiser(status, message, errno, line, column, index)` raises the exception for a fault, and `refusal`
   is the class of the one for a callback's wrong result. */
PyObject *rew_python_extension(PyObject *raiser, PyObject *refusal);
PyObject *rew_python_extension(PyObject *raiser, PyObject *refusal) {
  rew_extension = &rew_python_services;
  if (!raise_fault) {
    pthread_atfork(lock_pins, unlock_pins, after_fork);
    if (pthread_key_create(&thread_key, thread_ends) != 0) return PyErr_NoMemory();
  }
  Py_IncRef(raise_fault = raiser);
  Py_IncRef(wrong_type = refusal);
  if (!(handle_attribute = PyUnicode_InternFromString("_handle"))) return NULL;
  PyObject *module = PyModule_New("rew.python.extension.c");
  if (module) heads_are_known = ((object_head *)module)->type == type_of(module);
  if (module && PyModule_AddFunctions(module, functions) == 0) return module;
  Py_DecRef(module);
  return NULL;
}
