/* A tree's life, through the public header alone. BFS, LINKED and COUNTED say which layout the module has. */
#include "spec.h"

#include "check.h"

static const char *const three = "Node(Node(Empty, 1, Empty), 2, Node(Empty, 3, Empty))";

static void new_tree_holds_its_first_constructor_without_fields(void) {
  spec_list l;
  OK(spec_list_init(&l, NULL));
  HOLDS(list, &l, "Nil");
  CHECK(!l.partial);
  spec_list_free(&l);
}

static void unset_or_freed_tree_is_bad_input(void) {
  spec_expr e;
  OK(spec_expr_init(&e, NULL));
  FAILS(spec_expr_print(&e, stdout), REW_BAD_INPUT);
  SAYS("unset");
  FAILS(spec_expr_measure(&e, NULL, NULL), REW_BAD_INPUT);
  PARSE(expr, &e, "Lit(1)");
  HOLDS(expr, &e, "Lit(1.0)");
  spec_expr_free(&e);
  spec_expr_free(&e);
  FAILS(spec_expr_parse(&e, "Lit(1)", 6), REW_BAD_INPUT);
  SAYS("freed");
  FAILS(spec_expr_shrink(&e), REW_BAD_INPUT);
}

static void failed_parse_changes_nothing(void) {
  spec_tree t;
  MAKE(tree, &t, three);
  const char *text = "Node(Empty, 7,\n  Nod(Empty, 8, Empty))";
  FAILS(spec_tree_parse(&t, text, strlen(text)), REW_BAD_INPUT);
  CHECK(spec_last_fault()->line == 2 && spec_last_fault()->column == 3 && spec_last_fault()->offset == 17);
  FAILS(spec_tree_parse(&t, "Empty Empty", 11), REW_BAD_INPUT);
  HOLDS(tree, &t, three);
  OK(spec_tree_parse(&t, "Empty Empty", 5));
  spec_tree_free(&t);
}

static void term_past_the_limit_is_refused_with_its_size(void) {
  spec_tree t;
  rew_options options = {.limit = 7};
  char *text = nested(10, "Node(Empty, 0, ", "Empty", ")");
  OK(spec_tree_init(&t, &options));
  PARSE(tree, &t, three);
  FAILS(spec_tree_parse(&t, text, strlen(text)), LINKED ? REW_NO_MEMORY : REW_TOO_DEEP);
  SAYS(LINKED ? "needs 10 nodes, and its limit is 7" : "10 layers deep needs 1023 slots (9207 bytes)");
  if (!LINKED) SAYS("@layout(linked)");
  HOLDS(tree, &t, three);
  spec_tree_free(&t);
  free(text);
}

static void format_cuts_as_snprintf_does(void) {
  spec_tree t;
  char text[8];
  size_t length;
  MAKE(tree, &t, three);
  OK(spec_tree_format(&t, text, sizeof text, &length));
  SAME_TEXT(text, "Node(No");
  CHECK(length == strlen(three));
  OK(spec_tree_format(&t, NULL, 0, &length));
  FILE *unwritable = fopen("/dev/null", "r");
  FAILS(spec_tree_print(&t, unwritable), REW_IO_ERROR);
  fclose(unwritable);
  spec_tree_free(&t);
}

static int64_t sum_from(const spec_tree *t, rew_pos p) {
  if (spec_tree_kind_at(t, p) == spec_Empty) return 0;
  return sum_from(t, spec_tree_Node_left(t, p)) + spec_tree_Node_key(t, p) +
         sum_from(t, spec_tree_Node_right(t, p));
}

static void accessors_walk_and_build(void) {
  spec_tree t;
  OK(spec_tree_init(&t, NULL));
  OK(spec_tree_make_Node(&t, REW_ROOT, 2));
  OK(spec_tree_make_Node(&t, spec_tree_Node_left(&t, REW_ROOT), 1));
  rew_pos right = spec_tree_Node_right(&t, REW_ROOT);
  OK(spec_tree_make_Node(&t, right, 9));
  OK(spec_tree_set_Node_key(&t, right, 3));
  HOLDS(tree, &t, three);
  CHECK(sum_from(&t, REW_ROOT) == 6);
  rew_pos below = spec_tree_Node_left(&t, right);
  OK(spec_tree_make_Empty(&t, right));
  HOLDS(tree, &t, "Node(Node(Empty, 1, Empty), 2, Empty)");
  FAILS(spec_tree_make_Node(&t, below, 0), REW_BAD_INPUT);
  FAILS(spec_tree_make_Node(&t, UINT64_MAX, 0), REW_BAD_INPUT);
  spec_tree_free(&t);
}

static void new_node_gets_the_smallest_children(void) {
  spec_expr e;
  OK(spec_expr_init(&e, NULL));
  OK(spec_expr_make_Add(&e, REW_ROOT));
  OK(spec_expr_make_Lit(&e, spec_expr_Add_1(&e, REW_ROOT), 2.5));
  HOLDS(expr, &e, "Add(Lit(0.0), Lit(2.5))");
  CHECK(spec_expr_kind_at(&e, REW_ROOT) == spec_Add);
  spec_expr_free(&e);
}

static void plain_fields_are_structs(void) {
  spec_hand h;
  MAKE(hand, &h, "Card(Pair(Heart, (true, 0.1)), (7, Fold), 0xff)");
  spec_value v = spec_hand_Card_0(&h, REW_ROOT);
  CHECK(v.kind == spec_Pair && v.Pair.suit == spec_Heart && v.Pair.both_0 && v.Pair.both_1 == 0.1f);
  CHECK(spec_hand_Card_1_0(&h, REW_ROOT) == 7 && spec_hand_Card_2(&h, REW_ROOT) == (void *)0xff);
  OK(spec_hand_make_Card(&h, spec_hand_Card_1_1(&h, REW_ROOT), v, 8, NULL));
  OK(spec_hand_set_Card_0(&h, REW_ROOT, spec_make_Number(-3)));
  v.Pair.suit = 2;
  FAILS(spec_hand_set_Card_0(&h, REW_ROOT, v), REW_BAD_INPUT);
  FAILS(spec_hand_make_Card(&h, REW_ROOT, v, 0, NULL), REW_BAD_INPUT);
  HOLDS(hand, &h, "Card(Number(-3), (7, Card(Pair(Heart, (true, 0.1)), (8, Fold), 0x0)), 0xff)");
  spec_hand_free(&h);
}

static void equality_is_by_structure(void) {
  spec_hand a, b;
  spec_expr e;
  bool equal;
  MAKE(hand, &a, "Card(Ace, (1, Fold), 0)");
  MAKE(hand, &b, "Card(Number(5), (1, Fold), 0)");
  OK(spec_hand_equal(&a, &b, &equal));
  CHECK(!equal);
  spec_value ace = spec_make_Number(5);
  ace.kind = spec_Ace;
  OK(spec_hand_set_Card_0(&b, REW_ROOT, ace));
  OK(spec_hand_equal(&a, &b, &equal));
  CHECK(equal);
  MAKE(expr, &e, "Add(Lit(1), Lit(nan))");
  OK(spec_expr_equal(&e, &e, &equal));
  CHECK(!equal);
  spec_hand_free(&a), spec_hand_free(&b), spec_expr_free(&e);
}

static void subterms_are_copied_across_stores(void) {
  spec_rose r;
  spec_forest f;
  spec_list l;
  MAKE(rose, &r, "Rose(1, Cons(4, Cons(5, Nil)), Some(Rose(2, Nil, None), None))");
  rew_pos list = spec_rose_Rose_1(&r, REW_ROOT), kids = spec_rose_Rose_kids(&r, REW_ROOT);
  CHECK(spec_rose_list_kind_at(&r, list) == spec_Cons && spec_rose_Cons_0(&r, list) == 4);
  CHECK(spec_forest_kind_at(&r, spec_forest_Some_1(&r, kids)) == spec_None);
  OK(spec_list_init(&l, NULL));
  OK(spec_forest_init(&f, NULL));
  OK(spec_list_copy_at(&l, REW_ANY(&r), list));
  HOLDS(list, &l, "Cons(4, Cons(5, Nil))");
  FAILS(spec_list_copy_at(&l, REW_ANY(&r), kids), REW_BAD_INPUT);
  SAYS("expected a term of type `list`, found one of type `forest`");
  OK(spec_forest_copy_at(&f, REW_ANY(&r), kids));
  HOLDS(forest, &f, "Some(Rose(2, Nil, None), None)");
  OK(spec_rose_copy_at(&r, REW_ANY(&r), spec_forest_Some_0(&r, kids)));
  HOLDS(rose, &r, "Rose(2, Nil, None)");
  spec_rose_free(&r), spec_forest_free(&f), spec_list_free(&l);
}

static void shrink_gives_memory_back(void) {
  spec_list l;
  char *text = nested(5000, "Cons(1, ", "Nil", ")");
  MAKE(list, &l, text);
  CHECK(spec_list_bytes(&l) >= 5000 * 9);
  OK(spec_list_make_Nil(&l, spec_list_Cons_1(&l, REW_ROOT)));
  OK(spec_list_shrink(&l));
  CHECK(spec_list_bytes(&l) <= 26);
  HOLDS(list, &l, "Cons(1, Nil)");
  OK(spec_list_reserve(&l, 100, 0));
  HOLDS(list, &l, "Cons(1, Nil)");
  FAILS(spec_list_reserve(&l, UINT64_MAX, 0), COUNTED ? REW_OK : LINKED ? REW_NO_MEMORY : REW_TOO_DEEP);
  spec_list_free(&l);
  free(text);
}

static void buffer_of_the_stated_size_suffices_at_any_address(void) {
  size_t bytes = spec_tree_bytes_for(2, 0);
  for (size_t skew = 0; skew < 17; skew++) {
    char *block = (char *)memset(malloc(skew + bytes), 0xee, skew + bytes);
    rew_options options = {.buffer = block + skew, .buffer_bytes = bytes};
    spec_tree t;
    OK(spec_tree_init(&t, &options));
    HOLDS(tree, &t, "Empty");
    PARSE(tree, &t, three);
    OK(spec_tree_shrink(&t));
    FAILS(spec_tree_reserve(&t, 4, 0), LINKED ? REW_NO_MEMORY : REW_TOO_DEEP);
    HOLDS(tree, &t, three);
    spec_tree_free(&t);
    free(block);
  }
  CHECK(spec_tree_bytes_for(200, 0) == SIZE_MAX);
}

#define ROUND_TRIP(type, text, nodes, levels)                                                          \
  do {                                                                                                 \
    spec_##type a, b;                                                                                  \
    uint64_t size, depth;                                                                              \
    size_t length, room = 2 * strlen(text);                                                            \
    bool equal;                                                                                        \
    char *out = (char *)malloc(room);                                                                  \
    MAKE(type, &a, text);                                                                              \
    OK(spec_##type##_init(&b, NULL));                                                                  \
    OK(spec_##type##_copy(&b, &a));                                                                    \
    OK(spec_##type##_encode(&b, out, room, &length));                                                  \
    OK(spec_##type##_decode(&b, out, length));                                                         \
    OK(spec_##type##_equal(&a, &b, &equal));                                                           \
    OK(spec_##type##_shrink(&b));                                                                      \
    OK(spec_##type##_measure(&b, &size, &depth));                                                      \
    OK(spec_##type##_format(&b, out, room, NULL));                                                     \
    CHECK(equal && size == (nodes) && depth == (levels) && strcmp(out, text) == 0);                    \
    spec_##type##_free(&a), spec_##type##_free(&b), free(out), free(text);                             \
  } while (0)

static void list_of_a_million_goes_through_everything(void) {
  char *text = nested(1000000, "Cons(7, ", "Nil", ")");
  ROUND_TRIP(list, text, 1000001, 1000001);
}

static void deep_terms_go_through_everything(void) {
  char *text = nested(200000, "Snoc(", "Lin", ", 7)");
  ROUND_TRIP(back, text, 200001, 200001);
  text = nested(200000, "Add(", "Lit(1.0)", ", Lit(2.0))");
#if !BFS
  ROUND_TRIP(expr, text, 400001, 200001);
#else
  spec_expr e;
  OK(spec_expr_init(&e, NULL));
  FAILS(spec_expr_parse(&e, text, strlen(text)), REW_TOO_DEEP);
  SAYS("200001 layers deep needs over 2^200000 slots");
  free(text);
#endif
}

MAIN(CASE(new_tree_holds_its_first_constructor_without_fields), CASE(unset_or_freed_tree_is_bad_input),
     CASE(failed_parse_changes_nothing), PLANAR_CASE(term_past_the_limit_is_refused_with_its_size),
     CASE(format_cuts_as_snprintf_does), CASE(accessors_walk_and_build),
     CASE(new_node_gets_the_smallest_children), CASE(plain_fields_are_structs),
     CASE(equality_is_by_structure), CASE(subterms_are_copied_across_stores), CASE(shrink_gives_memory_back),
     PLANAR_CASE(buffer_of_the_stated_size_suffices_at_any_address), CASE(list_of_a_million_goes_through_everything),
     CASE(deep_terms_go_through_everything))
