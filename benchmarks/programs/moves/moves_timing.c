/* Times one kind of move, or one of the cases of small and sparse trees. moves.py says which.

   The benchmark reaches under the public header, to fill trees quickly and to let the peers work on the very
   same memory. */
#include "moves.h"

#include "moves_peers.h"
#include "timing.h"

#include <sys/resource.h>

/* Small subtrees are timed side by side in a tree of this many layers, which fits the second-level cache. */
enum { FOREST_LAYERS = 14 };

typedef struct kind {
  const char *name;
  rew_status (*compiled)(moves_tree *t, rew_pos p);
  peer *layered;
  uint64_t from[4], to[4]; /* the subtrees that move, as numbered below slot 1 */
} kind;

static const kind kinds[] = {
    {"pull-up", moves_pull_up_at, layered_pull_up, {3}, {1}},
    {"pull-down", moves_pull_down_at, layered_pull_down, {1}, {3}},
    {"rotation", moves_rotate_at, layered_rotate, {4, 5, 3}, {2, 6, 7}},
    {"double rotation", moves_rotate_twice_at, layered_rotate_twice, {10, 11, 3}, {5, 6, 7}},
    {"swap", moves_swap_at, layered_swap, {2, 3}, {3, 2}},
    {"four-cycle", moves_cycle_at, layered_cycle, {4, 5, 6, 7}, {5, 6, 7, 4}},
};

typedef struct trial {
  const kind *kind;
  moves_tree tree;
  planes other;
  int layers, total; /* of each subtree, and of the whole tree */
  uint64_t first;    /* the subtrees are at the slots from `first` to 2 * first - 1 */
  int threads;
} trial;

static planes planes_of(moves_tree *tree) {
  rew_tree *t = &tree->rew;
  planes own = {REW_PLANE(t, uint8_t, 0) - 1, REW_PLANE(t, int64_t, 1) - 1};
  return own;
}

static int depth_of(uint64_t p) { return 63 - __builtin_clzll(p); }

static uint64_t below(uint64_t p, uint64_t path) { return ((p - 1) << depth_of(path)) + path; }

static size_t moved_bytes(const trial *x) {
  size_t nodes = 0;
  for (int i = 0; i < 4 && x->kind->from[i]; i++) nodes += ((size_t)1 << (x->layers - depth_of(x->kind->from[i]))) - 1;
  return 9 * nodes;
}

/* A full tree in which each key is its slot, with room for `spare` more layers whose pages are resident. */
static void open_trial(trial *x, const kind *kind, int layers, int spare) {
  x->kind = kind;
  x->layers = layers;
  x->total = layers > FOREST_LAYERS ? layers : FOREST_LAYERS;
  x->first = (uint64_t)1 << (x->total - layers);
  x->threads = omp_get_max_threads();
  BENCH_CHECK(moves_tree_init(&x->tree, NULL) == REW_OK);
  BENCH_CHECK(moves_tree_reserve(&x->tree, (uint64_t)(x->total + spare), 1) == REW_OK);
  planes t = planes_of(&x->tree);
  for (uint64_t p = 1; p < (uint64_t)1 << (x->total + spare); p++) {
    t.tags[p] = p < (uint64_t)1 << x->total;
    t.keys[p] = (int64_t)p;
  }
}

static void refill(void *context) {
  trial *x = context;
  size_t full = (size_t)1 << x->total;
  memset(planes_of(&x->tree).tags + full, 0, full);
  memset(planes_of(&x->tree).tags + 1, 1, full - 1);
}

static void run_compiled(void *context) {
  trial *x = context;
  for (uint64_t p = x->first; p < 2 * x->first; p++) BENCH_CHECK(x->kind->compiled(&x->tree, p - 1) == REW_OK);
}

static void run_layered(void *context) {
  trial *x = context;
  planes t = planes_of(&x->tree);
  for (uint64_t p = x->first; p < 2 * x->first; p++) x->kind->layered(t, x->other, p, x->layers, x->threads);
}

static void run_recursive(void *context) {
  trial *x = context;
  planes t = planes_of(&x->tree);
  for (uint64_t p = x->first; p < 2 * x->first; p++) {
    for (int i = 0; i < 4 && x->kind->from[i]; i++) {
      copy_subtree(x->other, below(p, x->kind->to[i]), t, below(p, x->kind->from[i]), x->layers, x->threads);
    }
  }
}

static void run_memcpy(void *context) {
  trial *x = context;
  size_t bytes = moved_bytes(x);
  const char *from = (const char *)planes_of(&x->tree).keys;
  for (uint64_t i = 0; i < x->first; i++) copy_bytes((char *)x->other.keys + i * bytes, from + i * bytes, bytes, x->threads);
}

/* Leaves `x` open, once REW and the layered peer have been seen to give the same tree. */
static void open_checked(trial *x, const kind *kind, int layers) {
  trial twin;
  open_trial(x, kind, layers, 1);
  open_trial(&twin, kind, layers, 1);
  size_t slots = (size_t)2 << x->total;
  x->other.tags = twin.other.tags = aligned_alloc(4096, slots);
  x->other.keys = twin.other.keys = aligned_alloc(4096, 8 * slots);
  BENCH_CHECK(x->other.tags && x->other.keys);
  run_compiled(x);
  run_layered(&twin);
  planes a = planes_of(&x->tree), b = planes_of(&twin.tree);
  for (size_t p = 1; p < slots; p++) BENCH_CHECK(a.tags[p] == b.tags[p] && (!a.tags[p] || a.keys[p] == b.keys[p]));
  moves_tree_free(&twin.tree);
}

static void warm(const kind *kind, int layers) {
  trial x;
  open_checked(&x, kind, layers);
  bench_contender contenders[] = {{"rew", refill, run_compiled, &x},
                                  {"memcpy", refill, run_memcpy, &x},
                                  {"layered", refill, run_layered, &x},
                                  {"recursive", refill, run_recursive, &x}};
  bench_compare(contenders, 4, layers > 20 ? 11 : 51, (double)x.first);
  bench_report("bytes", (double)moved_bytes(&x));
}

/* The process's first call: it starts the threads, and may grow the tree into pages never touched. */
static void cold(const kind *kind, int layers) {
  trial x;
  open_trial(&x, kind, layers, 0);
  double start = bench_now();
  run_compiled(&x);
  bench_report("cold", bench_now() - start);
}

static double peak_resident(void) {
  struct rusage usage;
  BENCH_CHECK(getrusage(RUSAGE_SELF, &usage) == 0);
  return 1024.0 * (double)usage.ru_maxrss;
}

/* Whatever the call adds to the peak, when all the tree's pages are already there, is scratch. */
static void scratch(const kind *kind, int layers) {
  trial x;
  open_trial(&x, kind, layers, 1);
  double before = peak_resident();
  run_compiled(&x);
  bench_report("scratch", peak_resident() - before);
}

__attribute__((noinline)) static void rotate_seven(planes t, uint64_t p) { rotate_layers(t, p, 3, 1); }

static void run_unrolled(void *context) {
  trial *x = context;
  planes t = planes_of(&x->tree);
  for (uint64_t p = x->first; p < 2 * x->first; p++) rotate_seven(t, p);
}

static void seven(void) {
  trial x;
  open_checked(&x, &kinds[2], 3);
  bench_contender contenders[] = {
      {"rew", refill, run_compiled, &x}, {"layered", refill, run_layered, &x}, {"unrolled", refill, run_unrolled, &x}};
  bench_compare(contenders, 3, BENCH_MOST_ROUNDS, (double)x.first);
}

/* Keys that close in from both sides make a path that turns at every node. */
static void zigzag(int depth) {
  moves_tree t;
  double before = bench_resident();
  BENCH_CHECK(moves_tree_init(&t, NULL) == REW_OK);
  for (int i = 0; i < depth; i++) BENCH_CHECK(moves_insert(&t, i % 2 ? i : 1000 - i) == REW_OK);
  double start = bench_now();
  BENCH_CHECK(moves_rotate(&t) == REW_OK);
  bench_report("seconds", bench_now() - start);
  bench_report("bytes", bench_resident() - before);
}

static void forest(size_t count) {
  uint64_t seed = 1;
  double before = bench_resident();
  moves_tree *trees = malloc(count * sizeof *trees);
  for (size_t i = 0; i < count; i++) {
    BENCH_CHECK(trees && moves_tree_init(&trees[i], NULL) == REW_OK);
    for (int n = 0; n < 10; n++) BENCH_CHECK(moves_insert(&trees[i], (int64_t)bench_random(&seed)) == REW_OK);
  }
  bench_report("bytes", bench_resident() - before);
}

int main(int argc, char **argv) {
  BENCH_CHECK(argc >= 3);
  const char *mode = argv[1];
  int size = atoi(argv[2]);
  const kind *chosen = NULL;
  for (size_t i = 0; argc > 3 && i < sizeof kinds / sizeof *kinds; i++) {
    if (!strcmp(kinds[i].name, argv[3])) chosen = &kinds[i];
  }
  if (!strcmp(mode, "seven")) {
    seven();
  } else if (!strcmp(mode, "zigzag")) {
    zigzag(size);
  } else if (!strcmp(mode, "forest")) {
    forest((size_t)size);
  } else {
    BENCH_CHECK(chosen);
    (!strcmp(mode, "warm") ? warm : !strcmp(mode, "cold") ? cold : scratch)(chosen, size);
  }
  return 0;
}
