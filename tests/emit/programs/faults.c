/* The details of a fault reach the caller from whichever thread met it, and are those of the first. */
#include "spec.h"

#include "check.h"

enum { DEPTH = 15, KEYS = (1 << DEPTH) - 1 };

static int64_t weights[KEYS];

#define AROSE(function_, line_) \
  (SAME_TEXT(fault->file, "spec.rew"), SAME_TEXT(fault->function, function_), CHECK(fault->line == line_))
#define fault spec_last_fault()

/* Its keys count up from 0. */
static void make_full(spec_tree *t) {
  OK(spec_tree_init(t, NULL));
  OK(spec_full(DEPTH, 0, t));
}

static void a_fold_gives_the_fault_that_comes_first(void) {
  spec_tree t;
  make_full(&t);
  for (size_t length = 1000; length < KEYS; length += 5001) {
    FAILS(spec_weigh(&t, weights, length, NULL), REW_OUT_OF_BOUNDS);
    AROSE("weight", 7);
    CHECK(fault->index == (int64_t)length && fault->length == length && fault->column == 38);
  }
  spec_tree_free(&t);
}

static void so_do_tasks(void) {
  spec_tree t;
  make_full(&t);
  for (size_t length = 1000; length < KEYS; length += 5002) {
    FAILS(spec_mix(&t, weights, length, NULL), REW_OUT_OF_BOUNDS);
    AROSE("weight", 7);
    CHECK(fault->index == (int64_t)length); /* An even key is a leaf's. */
  }
  spec_tree_free(&t);
}

static void a_map_gives_the_same_fault_every_time(void) {
  int64_t first = 0;
  for (int round = 0; round < 8; round++) {
    spec_tree t;
    make_full(&t);
    for (int i = 0; i < KEYS; i++) weights[i] = i;
    FAILS(spec_look_up(&t, weights, KEYS - 700), REW_OUT_OF_BOUNDS);
    AROSE("weight", 7);
    first = round ? first : fault->index;
    CHECK(fault->index == first && first >= KEYS - 700);
    spec_tree_free(&t);
  }
}

static void a_batch_gives_that_of_its_first_call_to_fail(void) {
  spec_tree t;
  size_t done;
  make_full(&t);
  for (size_t bad = 5; bad < KEYS - 1; bad += 9001) {
    for (size_t i = 0; i < KEYS; i++) weights[i] = i < bad ? (int64_t)i : i == bad ? KEYS : -1;
    FAILS(spec_depth_of_many(&t, KEYS, weights, NULL, &done), REW_BAD_INPUT);
    AROSE("depth_of", 29);
    SAME_TEXT(fault->message, "too high");
    CHECK(done == bad);
  }
  spec_tree_free(&t);
}

static void want_of_room_is_laid_to_a_clause(void) {
  spec_tree t;
  rew_options options = {.limit = 3};
  rew_status status = spec_tree_init(&t, &options);
  while (status == REW_OK) status = spec_grow(&t);
  AROSE("grow", 34);
  SAYS("limit");
  spec_tree_free(&t);
}

static void want_of_stack_is_laid_to_the_recursion(void) {
  FAILS(spec_endless(0, NULL), REW_TOO_DEEP);
  AROSE("endless", 38);
  SAYS("stack");
}

static void a_later_failure_shows_nothing_of_an_earlier_one(void) {
  spec_tree t;
  OK(spec_tree_init(&t, NULL));
  FAILS(spec_weight(weights, 2, -5, NULL), REW_OUT_OF_BOUNDS);
  CHECK(fault->index == -5 && fault->length == 2);
  FAILS(spec_depth_of(&t, 1, NULL), REW_BAD_INPUT);
  CHECK(fault->index == 0 && fault->length == 0);
  spec_tree_free(&t);
  FAILS(spec_depth_of(&t, 1, NULL), REW_BAD_INPUT);
  CHECK(!fault->file && !fault->function && !fault->line);
}

MAIN(CASE(a_fold_gives_the_fault_that_comes_first), CASE(so_do_tasks), CASE(a_map_gives_the_same_fault_every_time),
     CASE(a_batch_gives_that_of_its_first_call_to_fail), PLANAR_CASE(want_of_room_is_laid_to_a_clause),
     CASE(want_of_stack_is_laid_to_the_recursion), CASE(a_later_failure_shows_nothing_of_an_earlier_one))
