#include "spec.h"

#include "check.h"

int main(void) {
  spec_bids_map bids;
  spec_bids_entry entry;
  MAKE(bids_map, &bids, "Tip");
  OK(spec_bids_insert(&bids, -4, 9));
  OK(spec_bids_least(&bids, &entry));
  CHECK(entry.kind == spec_bids_Entry && entry.Entry._1 == spec_bids_make_Entry(0, 9).Entry._1);
  CHECK(spec_bids_map_Bin_key(&bids, REW_ROOT) == -4);
  spec_bids_map_free(&bids);

  spec_asks_map asks;
  MAKE(asks_map, &asks, "Tip");
  OK(spec_asks_insert(&asks, 1, 2, spec_asks_value_make_Some(0.5f)));
  HOLDS(asks_map, &asks, "Bin(Tip, (1, 2), Some(0.5), 1, Tip)");
  spec_asks_map_free(&asks);

  spec_numbers numbers;
  spec_option_int first;
  MAKE(ints, &numbers, "Push(7, Bottom)");
  CHECK(spec_ints_kind_at(&numbers, REW_ROOT) == spec_ints_Push && spec_ints_Push_top(&numbers, REW_ROOT) == 7);
  OK(spec_first(&numbers, &first));
  CHECK(first.kind == spec_option_int_Some && first.Some._0 == 7);
  spec_ints_free(&numbers);

  spec_both both;
  int64_t three;
  MAKE(both, &both, "Both(Push(7, Bottom), Push(true, Bottom))");
  CHECK(spec_both_ints_Push_top(&both, spec_both_Both_ints(&both, REW_ROOT)) == 7);
  CHECK(spec_both_stack_bool_Push_top(&both, spec_both_Both_flags(&both, REW_ROOT)));
  OK(spec_option_bool(&three));
  CHECK(three == 3);
  spec_both_free(&both);
  return puts("done") < 0;
}
