/* As a shared object with its own copy of a header-only module, and as the program that loads it. */
#include "spec.h"

#include "check.h"

#ifdef PLUGIN
void extend(spec_list *l, int count) {
  for (int i = 0; i < count; i++) OK(spec_push(l, 1));
}

void release(spec_list *l) { spec_list_free(l); }

#ifdef CONSTANT
void reset(spec_list *l) { OK(spec_reset(l)); }
#endif
#else
#include <dlfcn.h>

static void *plugin;
static void (*extend)(spec_list *, int), (*release)(spec_list *);

static void load(void) {
  CHECK((plugin = dlopen(getenv("PLUGIN"), RTLD_NOW)));
  *(void **)&extend = dlsym(plugin, "extend"), *(void **)&release = dlsym(plugin, "release");
}

static void unload(void) { CHECK(!dlclose(plugin) && !dlopen(getenv("PLUGIN"), RTLD_NOW | RTLD_NOLOAD)); }

/* Its nodes come from both heaps, and some are shared with the copy. */
static void mix(spec_list *l, spec_list *copy) {
  OK(spec_list_init(l, NULL)), OK(spec_list_init(copy, NULL));
  for (int round = 0; round < 100; round++) {
    extend(l, 100), OK(spec_push(l, 1));
    if (round == 50) OK(spec_list_copy(copy, l));
  }
  CHECK(spec_list_bytes(l) == 100 * 101 * 24);
}

static void either_module_frees_the_nodes_of_both(void) {
  spec_list l, copy;
  load();
  for (int round = 0; round < 10; round++) {
    mix(&l, &copy);
    release(round % 2 ? &l : &copy), spec_list_free(round % 2 ? &copy : &l);
  }
  unload();
}

static void tree_outlives_the_module_that_made_its_nodes(void) {
  spec_list l, copy;
  for (int round = 0; round < 10; round++) {
    load(), mix(&l, &copy), unload();
    OK(spec_push(&l, 2));
    spec_list_free(&l), spec_list_free(&copy);
  }
}

static void constant_outlives_its_module(void) {
  spec_list l;
  void (*reset)(spec_list *);
  load(), *(void **)&reset = dlsym(plugin, "reset");
  OK(spec_list_init(&l, NULL)), reset(&l);
  CHECK(!dlclose(plugin) && spec_list_Cons_0(&l, REW_ROOT) == 7);
  spec_list_free(&l);
}

static void *use_and_unload(void *unused) {
  spec_list l, copy;
  load(), mix(&l, &copy), release(&l), release(&copy), unload();
  return unused;
}

static void thread_ends_after_the_module_is_gone(void) {
  pthread_t thread;
  CHECK(!pthread_create(&thread, NULL, use_and_unload, NULL) && !pthread_join(thread, NULL));
}

MAIN(CASE(either_module_frees_the_nodes_of_both), CASE(tree_outlives_the_module_that_made_its_nodes),
     CASE(constant_outlives_its_module), CASE(thread_ends_after_the_module_is_gone))
#endif
