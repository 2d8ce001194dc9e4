// Times insertion into one red-black tree: `red_black CONTENDER ORDER BITS`.
#include <mimalloc-new-delete.h>

#include <algorithm>
#include <map>
#include <vector>

#include "red_black.h"
#include "timing.h"

namespace {

using Keys = std::vector<uint64_t>;

template <class Insert> void fill(const Keys &keys, Insert insert) {
  double resident = bench_resident(), start = bench_thread_time();
  for (uint64_t key : keys) insert(key, key >> 8);
  bench_report("insert", (bench_thread_time() - start) / keys.size());
  bench_report("bytes", (bench_resident() - resident) / keys.size());
}

void time_rew(const Keys &keys) {
  red_black_map t;
  uint64_t total;
  bool empty;
  BENCH_CHECK(!red_black_map_init(&t, nullptr));
  fill(keys, [&](uint64_t key, uint64_t value) { BENCH_CHECK(!red_black_insert(&t, key, value)); });
  BENCH_CHECK(!red_black_total(&t, &total));
  bench_answer("total", total);

  const int calls = 20000000;
  double start = bench_thread_time();
  for (int i = 0; i < calls; i++) BENCH_CHECK(!red_black_is_empty(&t, &empty) && !empty);
  bench_report("call", (bench_thread_time() - start) / calls);
  red_black_map_free(&t);
}

void time_standard(const Keys &keys) {
  std::map<uint64_t, uint64_t> map;
  uint64_t total = 0;
  fill(keys, [&](uint64_t key, uint64_t value) { map.insert_or_assign(key, value); });
  for (const auto &entry : map) total += entry.second;
  bench_answer("total", total);
}

}  // namespace

int main(int argc, char **argv) {
  BENCH_CHECK(argc == 4);
  Keys keys(size_t(1) << atoi(argv[3]));
  uint64_t state = 1;
  for (uint64_t &key : keys) key = bench_random(&state);
  if (!strcmp(argv[2], "sorted")) std::sort(keys.begin(), keys.end());
  (strcmp(argv[1], "rew") ? time_standard : time_rew)(keys);
}
