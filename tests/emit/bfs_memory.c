/* Checks on trees large enough for the real tiles, threads and mapped pages. Each is named by the argument. */
#include "spec.h"

#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

#define CHECK(condition) ((condition) ? (void)0 : (fprintf(stderr, "line %d: %s\n", __LINE__, #condition), exit(1)))
#define OK(call) CHECK((call) == REW_OK)

extern int mincore(void *, size_t, unsigned char *);

static int64_t number(rew_status (*function)(const spec_tree *, int64_t *), const spec_tree *t) {
  int64_t result;
  OK(function(t, &result));
  return result;
}

/* The pages of the keys that are mapped. Unlike the tags, keys are read only where there are nodes. */
static size_t key_pages(const spec_tree *t) {
  size_t page = (size_t)sysconf(_SC_PAGESIZE), pages = 8 * t->rew.stride / page, resident = 0;
  unsigned char *states = malloc(pages);
  CHECK(states && mincore(t->rew.data + t->rew.stride, pages * page, states) == 0);
  for (size_t i = 0; i < pages; i++) resident += states[i] & 1;
  free(states);
  return resident;
}

/* Every move here keeps the keys in order, so `in_order` counts them all only if none is lost or mixed up. */
static void dense(spec_tree *t) {
  const int64_t count = (1 << 20) - 1;
  spec_tree copy;
  bool equal;
  OK(spec_tree_init(&copy, NULL));
  OK(spec_range(0, count, t));
  OK(spec_tree_copy(&copy, t));
  rew_status (*const moves[])(spec_tree *) = {spec_right, spec_right, spec_left, spec_left};
  for (int i = 0; i < 4; i++) {
    int64_t next;
    OK(moves[i](t));
    OK(spec_in_order(t, 0, &next));
    CHECK(next == count && number(spec_total, t) == count * (count - 1) / 2);
    OK(spec_tree_equal(t, &copy, &equal));
    CHECK(equal == (i == 3));
  }
  OK(spec_swap(t));
  OK(spec_pull_up(t));
  CHECK(number(spec_total, t) == (count / 2) * (count / 2 - 1) / 2);
  spec_tree_free(&copy);
}

static void zigzag(spec_tree *t) {
  for (int i = 0; i < 28; i++) OK(spec_insert(t, i % 2 ? i : 1000 - i));
  int64_t total = number(spec_total, t);
  OK(spec_right(t));
  OK(spec_swap(t));
  CHECK(number(spec_total, t) == total && key_pages(t) <= 3 * 28);
}

static void shrink(spec_tree *t) {
  OK(spec_range(0, (1 << 18) - 1, t));
  for (int i = 0; i < 4; i++) OK(spec_pull_up(t));
  size_t before = spec_tree_bytes(t);
  int64_t total = number(spec_total, t);
  OK(spec_tree_shrink(t));
  CHECK(number(spec_total, t) == total && spec_tree_bytes(t) <= before / 15);
}

/* A path is left far from where it was. Its old pages go when the tree next gets deeper within its planes. */
static void vacated(spec_tree *t) {
  int64_t key = 0;
  for (; key < 23 || 2 * t->rew.slots + 1 >= t->rew.stride; key++) OK(spec_insert(t, key));
  size_t before = key_pages(t);
  OK(spec_swap(t));
  CHECK(key_pages(t) >= before + 10);
  OK(spec_swap(t));
  OK(spec_insert(t, key));
  CHECK(key_pages(t) <= before + 3);
  for (; key >= 23; key--) OK(spec_drop_last(t));
}

static void emptied(spec_tree *t) {
  OK(spec_range(0, (1 << 18) - 1, t));
  CHECK(key_pages(t) > 0);
  OK(spec_clear(t));
  CHECK(key_pages(t) == 0);
  OK(spec_insert(t, 7));
  CHECK(number(spec_total, t) == 7);
}

int main(int argc, char **argv) {
  spec_tree t;
  CHECK(argc == 2);
  OK(spec_tree_init(&t, NULL));
  if (!strcmp(argv[1], "dense")) dense(&t);
  if (!strcmp(argv[1], "zigzag")) zigzag(&t);
  if (!strcmp(argv[1], "shrink")) shrink(&t);
  if (!strcmp(argv[1], "vacated")) vacated(&t);
  if (!strcmp(argv[1], "emptied")) emptied(&t);
  printf("%lld\n", (long long)number(spec_total, &t));
  spec_tree_free(&t);
  return 0;
}
