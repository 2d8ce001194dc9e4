/* Arrays as the arguments and the results of a module's functions. This is both C and C++. */
static long made, refused = -1;
#define REW_ALLOCATION_FAILS() (__atomic_fetch_add(&made, 1, __ATOMIC_RELAXED) == refused)
#include "internals.h"

#include "check.h"

#ifdef __cplusplus
#define ZERO {}
#else
#define ZERO {0}
#endif

#define IS(array, text) CHECK((array).length == strlen(text) && memcmp((array).data, text, strlen(text)) == 0)

static void a_result_keeps_its_memory_from_call_to_call(void) {
  spec_int_array xs = ZERO;
  spec_f32_array ys = ZERO;
  int64_t n;
  OK(spec_halves(5000, &xs, &n, &ys));
  OK(spec_halves(5000, &xs, &n, &ys));
  const void *first = xs.data, *second = ys.data;
  static const int64_t lengths[] = {5000, 100, 3000, 1, 0, 5000};
  for (int i = 0; i < 6; i++) {
    OK(spec_halves(lengths[i], &xs, &n, &ys));
    CHECK(n == lengths[i] && xs.length == (size_t)n && ys.length == 2 * xs.length);
    CHECK(!n || (xs.data[n - 1] == n - 1 && ys.data[2 * n - 1] == (float)(2 * n - 1)));
    CHECK((xs.data == first && ys.data == second) || (xs.data == second && ys.data == first));
  }
  OK(spec_halves(5000, NULL, NULL, NULL));
  spec_int_array_free(&xs), spec_int_array_free(&xs), spec_f32_array_free(&ys);
  CHECK(xs.length == 0);
}

static void a_result_may_be_the_next_argument(void) {
  spec_int_array xs = ZERO;
  int64_t pair[] = {1, 2};
  for (int64_t n = 3; n < 10000; n *= 50) {
    OK(spec_upto(n, &xs));
    OK(spec_doubled(xs.data, xs.length, &xs));
    OK(spec_doubled(xs.data + 1, xs.length - 1, &xs));
    CHECK(xs.length == (size_t)n - 1 && xs.data[0] == 4 && xs.data[n - 2] == 4 * (n - 1));
  }
  OK(spec_doubled(NULL, 0, &xs));
  CHECK(xs.length == 0 && xs.data);
  OK(spec_flip(pair, 2, pair));
  CHECK(pair[0] == 2 && pair[1] == 1);
  spec_int_array_free(&xs);
}

static void a_fault_empties_a_vector_and_spares_a_bounded_result(void) {
  spec_int_array xs = ZERO;
  spec_int_upto4 few = ZERO;
  OK(spec_upto(9, &xs));
  made = 0;
  OK(spec_first(xs.data, xs.length, 3, &few));
  CHECK(made == 0);
  FAILS(spec_first(xs.data + 1, xs.length - 1, 5, &few), REW_OUT_OF_BOUNDS);
  CHECK(few.length == 3 && few.data[2] == 2);
  FAILS(spec_shares(500, 0, &xs), REW_DIVIDE_BY_ZERO);
  CHECK(xs.length == 0);
  spec_int_array_free(&xs);
}

static void tuples_strings_matrices_and_records_are_plain_c(void) {
  const spec_hit hits[] = {{1, 0.5}, {2, 4}};
  const double m[] = {1, 2, 3, 4, 5, 6};
  spec_u8_float_tuple_array scaled = ZERO;
  spec_str text = ZERO;
  spec_box box = {{1, 2}, {3, 4}};
  spec_hand hand = spec_make_Fold();
  double corner;
  int64_t rows, columns;
  OK(spec_scaled(hits, 2, 3, &scaled));
  CHECK(scaled.length == 2 && scaled.data[1]._0 == 2 && scaled.data[1]._1 == 12);
  OK(spec_greet("you", 3, &text));
  IS(text, "h\xc3\xa9 you");
  OK(spec_corner(m, 2, 3, &corner, &rows, &columns));
  CHECK(corner == 4 && rows == 2 && columns == 3);
  OK(spec_turned(box, &box));
  CHECK(box.low[1] == 4 && box.high[0] == 1);
  hand.Hold.cards.length = 1000; /* which means nothing in a `Fold` */
  OK(spec_draw(hand, spec_Club, &hand));
  OK(spec_draw(hand, spec_Heart, &hand));
  CHECK(hand.Hold.stake == 2 && hand.Hold.cards.length == 2 && hand.Hold.cards.data[1] == spec_Heart);
  spec_u8_float_tuple_array_free(&scaled), spec_str_free(&text);
}

static void arguments_that_are_not_of_their_types_are_refused(void) {
  int64_t xs[3] = {0}, sum;
  spec_suit_upto2 cards = {1, {spec_Club, 77}};
  spec_hand hands[] = {spec_make_Fold(), spec_make_Hold(cards, 5)};
  FAILS(spec_flip(xs, 3, xs), REW_OUT_OF_BOUNDS);
  SAYS("an array of length 3 does not fit `[int; 2]`, the type of `xs`");
  CHECK(spec_last_fault()->index == 3 && spec_last_fault()->length == 2);
  FAILS(spec_flip(xs, 1, xs), REW_OUT_OF_BOUNDS);
  OK(spec_stakes(hands, 2, &sum));
  CHECK(sum == 5);
  for (hands[1].Hold.cards.length = 2; hands[1].Hold.cards.length <= 3; hands[1].Hold.cards.length++) {
    FAILS(spec_stakes(hands, 2, &sum), REW_BAD_INPUT);
    FAILS(spec_draw(hands[1], spec_Club, NULL), REW_BAD_INPUT);
  }
  SAYS("a value given to `draw` holds no constructor of its type, or a `length` past its bound");
  hands[0].kind = 2;
  FAILS(spec_stakes(hands, 1, &sum), REW_BAD_INPUT);
}

static void a_result_outlives_the_tree_that_it_is_shared_with(void) {
  spec_note n;
  spec_str read = ZERO, written = ZERO;
  MAKE(note, &n, "Note(\"abc\", Blank)");
  OK(spec_repeat(&n, &written));
  CHECK(!rew_is_shared(written.rew) || !rew_is_private(written.rew));
  OK(spec_text(&n, &read));
  OK(spec_note_set_Note_text_item(&n, REW_ROOT, 0, 'x'));
  HOLDS(note, &n, "Note(\"xbc\", Note(\"abc\", Blank))");
  spec_note_free(&n);
  IS(read, "abc"), IS(written, "abc");
  spec_str_free(&read), spec_str_free(&written);
}

static void arrays_with_subtrees_pass_as_handles(void) {
  spec_str_array words;
  MAKE(str_array, &words, "[\"a\", \"bcd\", \"ef\"]");
  OK(spec_long(&words, 2, &words));
  HOLDS(str_array, &words, "[\"bcd\", \"ef\"]");
  spec_str_array_free(&words);
}

enum { CALLS = 3000 };
static int64_t counts[CALLS], parts[CALLS];
static size_t offsets[CALLS + 1], other_offsets[CALLS + 1];

static void check_rows(const spec_int_array *xs, size_t rows, int64_t start) {
  CHECK(offsets[0] == 0 && offsets[CALLS] == xs->length);
  for (size_t i = 0; i < rows; i++) {
    CHECK(offsets[i + 1] - offsets[i] == (size_t)counts[i]);
    for (int64_t k = 0; k < counts[i]; k++) CHECK(xs->data[offsets[i] + (size_t)k] == start + k);
  }
}

static void count_unevenly(void) {
  for (int i = 0; i < CALLS; i++) counts[i] = i * i % 41 * (i % 5 > 0), parts[i] = 1;
}

static void many_gathers_ragged_results_in_order(void) {
  static int64_t lengths[CALLS];
  spec_int_array xs = ZERO;
  spec_f32_array ys = ZERO;
  size_t done;
  count_unevenly();
  OK(spec_halves_many(CALLS, counts, &xs, offsets, lengths, &ys, other_offsets, &done));
  check_rows(&xs, CALLS, 0);
  CHECK(done == CALLS && ys.length == 2 * xs.length && !memcmp(lengths, counts, sizeof counts));
  const int64_t *before = xs.data;
  OK(spec_shares_many(CALLS, counts, parts, &xs, offsets, NULL));
  check_rows(&xs, CALLS, 100);
  CHECK(xs.data == before);
  OK(spec_doubled_many(100, xs.data, 2, &xs, offsets, NULL));
  CHECK(xs.length == 200 && offsets[100] == 200 && xs.data[0] == 200);
  OK(spec_halves_many(CALLS, counts, NULL, NULL, lengths, NULL, other_offsets, NULL));
  CHECK(other_offsets[CALLS] == ys.length);
  OK(spec_upto_many(0, NULL, &xs, offsets, NULL));
  CHECK(xs.length == 0);
  spec_int_array_free(&xs), spec_f32_array_free(&ys);
}

static void many_keeps_the_rows_before_a_fault(void) {
  spec_int_array xs = ZERO;
  size_t done;
  count_unevenly();
  parts[2001] = 0;
  FAILS(spec_shares_many(CALLS, counts, parts, &xs, offsets, &done), REW_DIVIDE_BY_ZERO);
  CHECK(done == 2001 && offsets[done] == xs.length);
  check_rows(&xs, done, 100);
  FAILS(spec_shares_many(CALLS, counts, parts, &xs, NULL, NULL), REW_DIVIDE_BY_ZERO);
  check_rows(&xs, done, 100);
  spec_int_array_free(&xs);
}

static void many_without_memory_loses_nothing(void) {
  count_unevenly();
  for (long turn = 0; turn < 20000; turn += 1 + turn / 4) {
    spec_int_array xs = ZERO;
    spec_f32_array ys = ZERO;
    size_t done;
    made = 0, refused = turn;
    rew_status status = spec_halves_many(CALLS, counts, &xs, offsets, NULL, &ys, other_offsets, &done);
    refused = -1;
    FAILS(status, done == CALLS ? REW_OK : REW_NO_MEMORY);
    check_rows(&xs, done, 0);
    CHECK(offsets[done] == xs.length && other_offsets[done] == ys.length && ys.length == 2 * xs.length);
    spec_int_array_free(&xs), spec_f32_array_free(&ys);
  }
}

static void many_takes_ragged_strings_and_rows_of_the_rest(void) {
  const int64_t rows[] = {1, 2, 3, 4, 5, 6}, ns[] = {3, 1};
  const double matrices[] = {1, 2, 3, 4, 5, 6, 7, 8};
  size_t starts[] = {0, 2, 2, 5}, done;
  spec_str text = ZERO;
  spec_int_upto4 few[2];
  spec_box boxes[] = {{{1, 2}, {3, 4}}, {{5, 6}, {7, 8}}};
  int64_t flipped[6];
  double corners[2];
  OK(spec_greet_many(3, "abcde", starts, &text, offsets, NULL));
  IS(text, "h\xc3\xa9 abh\xc3\xa9 h\xc3\xa9 cde");
  CHECK(offsets[1] == 6 && offsets[2] == 10 && offsets[3] == 17);
  starts[2] = 1;
  FAILS(spec_greet_many(3, "abcde", starts, &text, offsets, &done), REW_BAD_INPUT);
  SAYS("row 1 cannot start at 2 and end at 1");
  CHECK(done == 1);
  OK(spec_first_many(2, rows, 3, ns, few, NULL));
  CHECK(few[0].length == 3 && few[1].length == 1 && few[1].data[0] == 4);
  OK(spec_flip_many(3, rows, 2, flipped, NULL));
  CHECK(flipped[0] == 2 && flipped[5] == 5);
  OK(spec_corner_many(2, matrices, 2, 2, corners, NULL, NULL, NULL));
  CHECK(corners[0] == 3 && corners[1] == 7);
  OK(spec_turned_many(2, boxes, boxes, NULL));
  CHECK(boxes[0].low[0] == 3 && boxes[1].high[1] == 6);
  spec_str_free(&text);
}

static void each_gathers_a_row_for_every_tree(void) {
  spec_note notes[3];
  spec_str text = ZERO;
  rew_status statuses[3];
  MAKE(note, &notes[0], "Note(\"ab\", Blank)"), MAKE(note, &notes[1], "Blank"), MAKE(note, &notes[2], "Note(\"c\", Blank)");
  spec_note_free(&notes[1]);
  FAILS(spec_repeat_each(notes, 3, &text, offsets, statuses), REW_BAD_INPUT);
  IS(text, "abc");
  CHECK(offsets[1] == 2 && offsets[2] == 2 && statuses[2] == REW_OK);
  spec_note_free(&notes[0]), spec_note_free(&notes[2]), spec_str_free(&text);
}

static void what_each_gathers_is_not_held_to_the_limit_of_one_tree(void) {
  enum { TREES = 200 };
  static spec_note notes[TREES];
  spec_str text = ZERO;
  rew_options options;
  memset(&options, 0, sizeof options);
  options.memory_limit = 100000;
  for (int i = 0; i < TREES; i++) {
    OK(spec_note_init(&notes[i], &options));
    OK(spec_note_make_Note(&notes[i], REW_ROOT, shown, sizeof shown));
  }
  OK(spec_text_each(notes, TREES, &text, offsets, NULL));
  CHECK(text.length == TREES * sizeof shown && offsets[TREES] == text.length);
  for (int i = 0; i < TREES; i++) spec_note_free(&notes[i]);
  spec_str_free(&text);
}

MAIN(CASE(a_result_keeps_its_memory_from_call_to_call), CASE(a_result_may_be_the_next_argument),
     CASE(a_fault_empties_a_vector_and_spares_a_bounded_result), CASE(tuples_strings_matrices_and_records_are_plain_c),
     CASE(arguments_that_are_not_of_their_types_are_refused), CASE(a_result_outlives_the_tree_that_it_is_shared_with),
     CASE(arrays_with_subtrees_pass_as_handles), CASE(many_gathers_ragged_results_in_order),
     CASE(many_keeps_the_rows_before_a_fault), CASE(many_without_memory_loses_nothing),
     CASE(many_takes_ragged_strings_and_rows_of_the_rest), CASE(each_gathers_a_row_for_every_tree),
     CASE(what_each_gathers_is_not_held_to_the_limit_of_one_tree))
