// Prints how often each integer is among the arguments, in ascending order.
#include <cstdlib>
#include <iostream>

#include "counts.h"

int main(int count, char **words) {
  auto print = [](int64_t key, uint32_t times, void *) {
    return bool(std::cout << key << ": " << times << '\n');
  };
  counts_map map;
  rew_status status = counts_map_init(&map, nullptr);
  for (int i = 1; i < count && status == REW_OK; i++) status = counts_tally(&map, std::atoll(words[i]));
  if (status == REW_OK) status = counts_visit_range(&map, INT64_MIN, INT64_MAX, print, nullptr, nullptr);
  if (status != REW_OK) std::cerr << rew_status_text(status) << '\n';
  counts_map_free(&map);
  return status != REW_OK;
}
