/* Times a map, a sum and a mirror of a full tree, `recursion LAYERS`, beside an array and a pointer tree. */
#include "recursion.h"
#include "timing.h"

enum { ROUNDS = 10 }; /* with the cold one an odd number, so the trees end up mirrored */
enum { TASK_LAYERS = 6, AMOUNT = 7 };

typedef struct node {
  struct node *left, *right;
  uint64_t key;
} node;

typedef struct subjects {
  recursion_tree tree;
  uint64_t *array, count, amount;
  node *root;
  uint64_t tree_sum, array_sum, pointer_sum;
} subjects;

/* The nodes are allocated in the order in which they will be visited, which is a pointer tree's best case. */
static node *full(int layers, uint64_t key) {
  if (!layers) return NULL;
  node *n = malloc(sizeof *n);
  BENCH_CHECK(n);
  n->key = key;
  n->left = full(layers - 1, 2 * key + 1);
  n->right = full(layers - 1, 2 * key + 2);
  return n;
}

static uint64_t digest(const node *n) { return n ? 3 * digest(n->left) + n->key + 5 * digest(n->right) : 0; }

static void raise_keys(node *n, uint64_t amount) {
  if (!n) return;
  n->key += amount;
  raise_keys(n->left, amount);
  raise_keys(n->right, amount);
}

static uint64_t total(const node *n) { return n ? total(n->left) + n->key + total(n->right) : 0; }

static void swap_children(node *n) {
  node *left = n->left;
  n->left = n->right;
  n->right = left;
}

static void mirror(node *n) {
  if (!n) return;
  swap_children(n);
  mirror(n->left);
  mirror(n->right);
}

/* The pointer tree gets the same threads: its top is done serially, and the subtrees below are shared out. */
typedef struct split {
  node *top[1 << TASK_LAYERS], *below[1 << TASK_LAYERS];
  int tops, belows;
} split;

static void split_at(split *s, node *n, int layers) {
  if (!n) return;
  if (!layers) {
    s->below[s->belows++] = n;
    return;
  }
  s->top[s->tops++] = n;
  split_at(s, n->left, layers - 1);
  split_at(s, n->right, layers - 1);
}

static split split_of(const subjects *all) {
  split s = {0};
  split_at(&s, all->root, TASK_LAYERS);
  return s;
}

static void pointer_map(void *context) {
  subjects *all = context;
  split s = split_of(all);
  for (int i = 0; i < s.tops; i++) s.top[i]->key += all->amount;
#pragma omp parallel for
  for (int i = 0; i < s.belows; i++) raise_keys(s.below[i], all->amount);
}

static void pointer_sum(void *context) {
  subjects *all = context;
  split s = split_of(all);
  uint64_t sum = 0;
  for (int i = 0; i < s.tops; i++) sum += s.top[i]->key;
#pragma omp parallel for reduction(+ : sum)
  for (int i = 0; i < s.belows; i++) sum += total(s.below[i]);
  all->pointer_sum = sum;
}

static void pointer_mirror(void *context) {
  split s = split_of(context);
  for (int i = 0; i < s.tops; i++) swap_children(s.top[i]);
#pragma omp parallel for
  for (int i = 0; i < s.belows; i++) mirror(s.below[i]);
}

static void array_map(void *context) {
  subjects *all = context;
  uint64_t *keys = all->array, count = all->count, amount = all->amount;
#pragma omp parallel for
  for (uint64_t i = 0; i < count; i++) keys[i] += amount;
}

static void array_sum(void *context) {
  subjects *all = context;
  uint64_t *keys = all->array, count = all->count, sum = 0;
#pragma omp parallel for reduction(+ : sum)
  for (uint64_t i = 0; i < count; i++) sum += keys[i];
  all->array_sum = sum;
}

static void tree_map(void *context) {
  subjects *all = context;
  BENCH_CHECK(!recursion_raise(&all->tree, all->amount));
}

static void tree_sum(void *context) {
  subjects *all = context;
  BENCH_CHECK(!recursion_total(&all->tree, &all->tree_sum));
}

static void tree_mirror(void *context) { BENCH_CHECK(!recursion_mirror(&((subjects *)context)->tree)); }

int main(int argc, char **argv) {
  BENCH_CHECK(argc == 2);
  int layers = atoi(argv[1]);
  subjects all = {.count = ((uint64_t)1 << layers) - 1, .amount = AMOUNT, .root = full(layers, 0)};
  BENCH_CHECK(!recursion_tree_init(&all.tree, NULL) && !recursion_full(layers, 0, &all.tree));
  BENCH_CHECK(all.array = malloc(all.count * sizeof *all.array));
  for (uint64_t i = 0; i < all.count; i++) all.array[i] = i;

  const bench_contender maps[] = {
      {"map rew", NULL, tree_map, &all},
      {"map array", NULL, array_map, &all},
      {"map pointer", NULL, pointer_map, &all},
  };
  const bench_contender sums[] = {
      {"sum rew", NULL, tree_sum, &all},
      {"sum array", NULL, array_sum, &all},
      {"sum pointer", NULL, pointer_sum, &all},
  };
  const bench_contender mirrors[] = {
      {"mirror rew", NULL, tree_mirror, &all},
      {"mirror pointer", NULL, pointer_mirror, &all},
  };
  bench_compare(maps, 3, ROUNDS, 1);
  bench_compare(sums, 3, ROUNDS, 1);
  BENCH_CHECK(all.tree_sum == all.array_sum && all.tree_sum == all.pointer_sum);
  bench_compare(mirrors, 2, ROUNDS, 1);
  uint64_t mirrored;
  BENCH_CHECK(!recursion_digest(&all.tree, &mirrored) && mirrored == digest(all.root));
  return 0;
}
