/* The header's accessors and makers for arrays in nodes, and the handles of arrays with subtrees. */
static long made, refused = -1;
#define REW_ALLOCATION_FAILS() (made++ == refused)
#include "internals.h"

#include "check.h"

#define LEAF "Fan(2, [7], [Nil, Nil], [], Nil, Fold)"

static void inline_arrays_are_read_by_pointer_and_by_index(void) {
  spec_trie t;
  MAKE(trie, &t, "Fan(1, [4, 5], [Nil, " LEAF "], [(" LEAF ", Hold([Club], [0.5, 2.0]))], " LEAF ", Hold([], [1.0, 3.0]))");
  CHECK(spec_trie_Fan_count(&t, REW_ROOT) == 1);
  CHECK(spec_trie_Fan_keys_length(&t, REW_ROOT) == 2 && spec_trie_Fan_keys(&t, REW_ROOT)[1] == 5);
  CHECK(spec_trie_Fan_kids_length(&t, REW_ROOT) == 2 && spec_trie_Fan_extra_length(&t, REW_ROOT) == 1);
  CHECK(spec_trie_kind_at(&t, spec_trie_Fan_kids_item(&t, REW_ROOT, 0)) == spec_Nil);
  rew_pos leaves[] = {spec_trie_Fan_kids_item(&t, REW_ROOT, 1), spec_trie_Fan_extra_item_0(&t, REW_ROOT, 0),
                      spec_trie_Fan_last(&t, REW_ROOT)};
  for (int i = 0; i < 3; i++) CHECK(spec_trie_Fan_keys(&t, leaves[i])[0] == 7 && leaves[i] != leaves[(i + 1) % 3]);
  spec_hand hand = spec_trie_Fan_extra_item_1(&t, REW_ROOT, 0);
  CHECK(hand.kind == spec_Hold && hand.Hold.cards.length == 1 && hand.Hold.cards.data[0] == spec_Club);
  CHECK(hand.Hold.odds[1] == 2.0 && spec_trie_Fan_hand(&t, REW_ROOT).Hold.odds[1] == 3.0);
  spec_trie_free(&t);
}

static void inline_arrays_are_made_set_and_resized(void) {
  spec_trie t, before;
  const int64_t keys[] = {1, 2, 3};
  const double odds[] = {0.25, 4};
  spec_suit_upto2 cards = {2, {spec_Heart, spec_Spade}};
  MAKE(trie, &t, "Nil"), MAKE(trie, &before, "Nil");
  OK(spec_trie_make_Fan(&t, REW_ROOT, 9, keys, 3, spec_make_Hold(cards, odds)));
  OK(spec_trie_copy(&before, &t));
  OK(spec_trie_set_Fan_keys(&t, REW_ROOT, spec_trie_Fan_keys(&t, REW_ROOT) + 1, 2));
  OK(spec_trie_set_Fan_keys_item(&t, REW_ROOT, 1, 8));
  OK(spec_trie_set_Fan_hand(&t, REW_ROOT, spec_make_Fold()));
  OK(spec_trie_resize_Fan_extra(&t, REW_ROOT, 2));
  OK(spec_trie_set_Fan_extra_item_1(&t, REW_ROOT, 1, spec_make_Hold(cards, odds)));
  rew_pos first = spec_trie_Fan_extra_item_0(&t, REW_ROOT, 0);
  OK(spec_trie_make_Fan(&t, first, 0, spec_trie_Fan_keys(&t, REW_ROOT), 1, spec_make_Fold()));
  HOLDS(trie, &t,
        "Fan(9, [2, 8], [Nil, Nil], [(Fan(0, [2], [Nil, Nil], [], Nil, Fold), Fold), "
        "(Nil, Hold([Heart, Spade], [0.25, 4.0]))], Nil, Fold)");
  OK(spec_trie_resize_Fan_extra(&t, REW_ROOT, 0));
  OK(spec_trie_resize_Fan_extra(&t, REW_ROOT, 2));
  OK(spec_trie_set_Fan_keys(&t, REW_ROOT, NULL, 0));
  HOLDS(trie, &t, "Fan(9, [], [Nil, Nil], [(Nil, Fold), (Nil, Fold)], Nil, Fold)");
  HOLDS(trie, &before, "Fan(9, [1, 2, 3], [Nil, Nil], [], Nil, Hold([Heart, Spade], [0.25, 4.0]))");
  spec_trie_free(&t), spec_trie_free(&before);
}

static void what_does_not_fit_is_refused_and_changes_nothing(void) {
  spec_trie t;
  const int64_t keys[4] = {0};
  const double odds[2] = {0};
  spec_suit_upto2 too_many = {3, {0, 0}}, no_suit = {1, {3, 0}};
  MAKE(trie, &t, LEAF);
  FAILS(spec_trie_set_Fan_keys(&t, REW_ROOT, keys, 4), REW_OUT_OF_BOUNDS);
  SAYS("an array of length 4 does not fit `[int; ..3]`, the type of `Fan_keys`");
  FAILS(spec_trie_make_Fan(&t, REW_ROOT, 0, keys, 4, spec_make_Fold()), REW_OUT_OF_BOUNDS);
  FAILS(spec_trie_resize_Fan_extra(&t, REW_ROOT, 3), REW_OUT_OF_BOUNDS);
  FAILS(spec_trie_set_Fan_keys_item(&t, REW_ROOT, 1, 0), REW_OUT_OF_BOUNDS);
  SAYS("index 1 lies outside an array of length 1");
  FAILS(spec_trie_set_Fan_extra_item_1(&t, REW_ROOT, 0, spec_make_Fold()), REW_OUT_OF_BOUNDS);
  FAILS(spec_trie_set_Fan_hand(&t, REW_ROOT, spec_make_Hold(too_many, odds)), REW_BAD_INPUT);
  FAILS(spec_trie_set_Fan_hand(&t, REW_ROOT, spec_make_Hold(no_suit, odds)), REW_BAD_INPUT);
  FAILS(spec_trie_make_Fan(&t, REW_ROOT, 0, keys, 1, spec_make_Hold(no_suit, odds)), REW_BAD_INPUT);
  FAILS(spec_trie_set_Fan_keys(&t, spec_trie_Fan_last(&t, REW_ROOT), keys, 1), REW_BAD_INPUT);
  SAYS("no node of that constructor");
  FAILS(spec_trie_make_Fan(&t, spec_trie_Fan_extra_item_0(&t, REW_ROOT, 0), 0, keys, 1, spec_make_Fold()), REW_BAD_INPUT);
  HOLDS(trie, &t, LEAF);
  spec_trie_free(&t);
}

static void a_deep_tree_is_built_through_its_arrays(void) {
  spec_full t;
  uint64_t size, depth;
  OK(spec_full_init(&t, NULL));
  rew_pos p = REW_ROOT;
  for (int level = 0; level < (BFS ? 12 : 100); level++, p = spec_full_Split_0_item(&t, p, 1)) {
    OK(spec_full_make_Split(&t, p));
    OK(spec_full_resize_Split_0(&t, p, 2));
  }
  OK(spec_full_measure(&t, &size, &depth));
  CHECK(depth == (BFS ? 13 : 101) && size == 2 * depth - 1);
  OK(spec_full_resize_Split_0(&t, REW_ROOT, 1));
  HOLDS(full, &t, "Split([Tip(0)])");
  spec_full_free(&t);
}

static void vectors_are_read_and_written_at_any_depth(void) {
  spec_json j, copy;
  const int16_t row[] = {1, 2, 3};
  MAKE(json, &j, "Object([(\"a\", Text(\"hello\")), (\"bc\", List([Null, Num(2)]))])"), MAKE(json, &copy, "Null");
  OK(spec_json_copy(&copy, &j));
  CHECK(spec_json_Object_0_length(&j, REW_ROOT) == 2 && spec_json_Object_0_item_0_length(&j, REW_ROOT, 1) == 2);
  CHECK(memcmp(spec_json_Object_0_item_0(&j, REW_ROOT, 1), "bc", 2) == 0);
  rew_pos text = spec_json_Object_0_item_1(&j, REW_ROOT, 0), list = spec_json_Object_0_item_1(&j, REW_ROOT, 1);
  CHECK(spec_json_Num_0(&j, spec_json_List_0_item(&j, list, 1)) == 2);
  OK(spec_json_set_Text_0_item(&j, text, 1, 'a'));
  OK(spec_json_make_Text(&j, text, spec_json_Text_0(&j, text) + 1, 3));
  OK(spec_json_set_Object_0_item_0(&j, REW_ROOT, 1, spec_json_Object_0_item_0(&j, REW_ROOT, 1) + 1, 1));
  rew_pos table = spec_json_List_0_item(&j, list, 0);
  OK(spec_json_make_Table(&j, table, "t", 1));
  FAILS(spec_json_set_Table_0_item(&j, table, 0, row, 3), REW_OUT_OF_BOUNDS);
  OK(spec_json_resize_Table_0(&j, table, 2));
  FAILS(spec_json_set_Table_0_item_item(&j, table, 0, 0, 1), REW_OUT_OF_BOUNDS);
  CHECK(spec_json_Table_0_item_length(&j, table, 2) == 0);
  FAILS(spec_json_make_Null(&j, spec_json_List_0_item(&j, list, 2)), REW_BAD_INPUT);
  OK(spec_json_set_Table_0_item(&j, table, 1, row, 3));
  OK(spec_json_set_Table_0_item_item(&j, table, 1, 0, -1));
  HOLDS(json, &j, "Object([(\"a\", Text(\"all\")), (\"c\", List([Table([[], [-1, 2, 3]], \"t\"), Num(2.0)]))])");
  HOLDS(json, &copy, "Object([(\"a\", Text(\"hello\")), (\"bc\", List([Null, Num(2.0)]))])");
  spec_json_free(&j), spec_json_free(&copy);
}

static void a_tree_may_become_its_own_element(void) {
  spec_json j;
  MAKE(json, &j, "List([Null, Num(1)])");
  OK(spec_json_set_List_0_item(&j, REW_ROOT, 0, &j));
  HOLDS(json, &j, "List([List([Null, Num(1.0)]), Num(1.0)])");
  spec_json_free(&j);
}

static void a_handle_is_built_from_strings(void) {
  spec_str_array words, parsed;
  bool same;
  OK(spec_str_array_init(&words, NULL));
  HOLDS(str_array, &words, "[]");
  for (size_t i = 0; i < 1000; i++) {
    OK(spec_str_array_resize(&words, i + 1));
    OK(spec_str_array_set_item(&words, i, "abc", i % 4));
  }
  CHECK(spec_str_array_length(&words) == 1000 && spec_str_array_item_length(&words, 999) == 3);
  CHECK(spec_str_array_item(&words, 999)[2] == 'c');
  OK(spec_str_array_resize(&words, 3));
  MAKE(str_array, &parsed, "[\"\", \"a\", \"ab\"]");
  OK(spec_str_array_equal(&words, &parsed, &same));
  CHECK(same);
  spec_str_array_free(&words), spec_str_array_free(&parsed);
}

static void a_handle_is_built_from_trees_of_any_layout(void) {
  spec_full t, out;
  spec_full_u8_tuple_array all;
  MAKE(full, &t, "Split([Tip(1), Split([])])"), MAKE(full, &out, "Tip(0)");
  OK(spec_full_u8_tuple_array_init(&all, NULL));
  OK(spec_full_u8_tuple_array_resize(&all, 2));
  OK(spec_full_u8_tuple_array_set_item_0(&all, 1, &t));
  OK(spec_full_u8_tuple_array_set_item_1(&all, 1, 7));
  FAILS(spec_full_u8_tuple_array_set_item_0(&all, 2, &t), REW_OUT_OF_BOUNDS);
  spec_full_free(&t);
  HOLDS(full_u8_tuple_array, &all, "[(Tip(0), 0), (Split([Tip(1), Split([])]), 7)]");
  OK(spec_full_copy_at(&out, REW_ANY(&all), spec_full_u8_tuple_array_item_0(&all, 1)));
  spec_full_u8_tuple_array_free(&all);
  HOLDS(full, &out, "Split([Tip(1), Split([])])");
  spec_full_free(&out);
}

static void a_write_without_memory_changes_nothing(void) {
  static const char start[] = "[List([Null]), Text(\"a\")]";
  int failures = 0;
  for (int turn = 0; turn < 4 * 8; turn++) {
    spec_json_array all, shared;
    MAKE(json_array, &all, start), MAKE(json_array, &shared, "[]");
    OK(spec_json_array_copy(&shared, &all));
    rew_pos list = spec_json_array_item(&all, 0), text = spec_json_array_item(&all, 1);
    rew_shrink_heap();
    made = 0, refused = turn / 4;
    rew_status status = turn % 4 == 0   ? spec_json_resize_List_0(&all, list, 100)
                        : turn % 4 == 1 ? spec_json_set_Text_0(&all, text, shown, 200)
                        : turn % 4 == 2 ? spec_json_make_Table(&all, text, shown, 200)
                                        : spec_json_set_Text_0_item(&all, text, 0, 'b');
    refused = -1;
    if (status != REW_OK) FAILS(status, REW_NO_MEMORY), HOLDS(json_array, &all, start), failures++;
    HOLDS(json_array, &shared, start);
    spec_json_array_free(&all), spec_json_array_free(&shared);
  }
  CHECK(failures >= 8);
}

MAIN(CASE(inline_arrays_are_read_by_pointer_and_by_index), CASE(inline_arrays_are_made_set_and_resized),
     CASE(what_does_not_fit_is_refused_and_changes_nothing), CASE(a_deep_tree_is_built_through_its_arrays),
     CASE(vectors_are_read_and_written_at_any_depth), CASE(a_tree_may_become_its_own_element),
     CASE(a_handle_is_built_from_strings), CASE(a_handle_is_built_from_trees_of_any_layout),
     CASE(a_write_without_memory_changes_nothing))
