/* Times recursions that build a tree, `building LAYERS`, on one thread and on two. */
#include "building.h"
#include "timing.h"

#include <omp.h>

enum { ROUNDS = 9, SMALL_NODES = 15, MEDIUM_NODES = 4095 };

typedef struct job {
  int threads;
  int64_t nodes, repeats;
  const building_tree *source;
  const int64_t *keys;
  building_tree result;
} job;

static void prepare(void *context) {
  job *own = context;
  omp_set_num_threads(own->threads);
  building_tree_free(&own->result);
  BENCH_CHECK(!building_tree_init(&own->result, NULL));
}

static void build(void *context) {
  job *own = context;
  for (int64_t i = 0; i < own->repeats; i++) BENCH_CHECK(!building_build(0, own->nodes, &own->result));
}

static void map(void *context) {
  job *own = context;
  BENCH_CHECK(!building_squared(own->source, &own->result));
}

static void partition(void *context) {
  job *own = context;
  BENCH_CHECK(!building_sorted(own->keys, (size_t)own->nodes, &own->result));
}

static void compare(const char *name, void (*run)(void *), job model) {
  job jobs[2] = {model, model};
  bench_contender contenders[2];
  char names[2][32];
  int64_t digests[2];
  for (int i = 0; i < 2; i++) {
    snprintf(names[i], sizeof names[i], "%s %d", name, jobs[i].threads = i + 1);
    BENCH_CHECK(!building_tree_init(&jobs[i].result, NULL));
    contenders[i] = (bench_contender){names[i], prepare, run, &jobs[i]};
  }
  bench_compare(contenders, 2, ROUNDS, (double)model.repeats);
  for (int i = 0; i < 2; i++) {
    BENCH_CHECK(!building_digest(&jobs[i].result, &digests[i]));
    building_tree_free(&jobs[i].result);
  }
  BENCH_CHECK(digests[0] && digests[0] == digests[1]);
}

int main(int argc, char **argv) {
  BENCH_CHECK(argc == 2);
  int layers = atoi(argv[1]);
  int64_t nodes = ((int64_t)1 << layers) - 1, few = nodes / 8, *keys = malloc((size_t)few * sizeof *keys);
  building_tree source;
  BENCH_CHECK(keys && !building_tree_init(&source, NULL) && !building_build(0, nodes, &source));
  /* Each layer of a full tree in turn, so that the tree suits every layout. */
  int64_t *next = keys;
  for (int64_t step = few + 1; step > 1; step /= 2) {
    for (int64_t key = step / 2; key <= few; key += step) *next++ = key;
  }
  compare("build", build, (job){.nodes = nodes, .repeats = 1});
  compare("map", map, (job){.source = &source, .repeats = 1});
  compare("partition", partition, (job){.nodes = few, .keys = keys, .repeats = 1});
  compare("medium", build, (job){.nodes = MEDIUM_NODES, .repeats = 500});
  compare("small", build, (job){.nodes = SMALL_NODES, .repeats = 20000});
  return 0;
}
