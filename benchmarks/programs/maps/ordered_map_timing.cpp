// Times one map: `ordered_map PART CONTENDER ORDER BITS`, on 2^BITS keys in random or sorted ORDER.
#define NDEBUG  // or the B-tree would check its invariants

#include <absl/container/btree_map.h>
#include <malloc.h>
#include <mimalloc-new-delete.h>

#include <algorithm>
#include <map>
#include <string>
#include <vector>

#include "bfs.h"
#include "btree_str.h"
#include "btree_u64.h"
#include "linked.h"
#include "ordered_map_avl.h"
#include "timing.h"

namespace {

using Keys = std::vector<uint64_t>;

// Every contender has insert, remove, get (0 for a missing key), get_many, sum and give_back.
#define REW_CONTENDER(Name, module)                                                                      \
  struct Name {                                                                                          \
    module##_map t;                                                                                      \
    Name() { BENCH_CHECK(!module##_map_init(&t, nullptr)); }                                             \
    ~Name() { module##_map_free(&t); }                                                                   \
    void insert(uint64_t key, uint64_t value) { BENCH_CHECK(!module##_insert(&t, key, value)); }         \
    void remove(uint64_t key) { BENCH_CHECK(!module##_remove(&t, key)); }                                \
    uint64_t get(uint64_t key) const {                                                                   \
      uint64_t value;                                                                                    \
      BENCH_CHECK(!module##_get(&t, key, 0, &value));                                                    \
      return value;                                                                                      \
    }                                                                                                    \
    void get_many(size_t n, const uint64_t *keys, const uint64_t *zeros, uint64_t *values) const {       \
      BENCH_CHECK(!module##_get_many(&t, n, keys, zeros, values, nullptr));                              \
    }                                                                                                    \
    uint64_t sum() const {                                                                               \
      uint64_t total;                                                                                    \
      BENCH_CHECK(!module##_total(&t, &total));                                                          \
      return total;                                                                                      \
    }                                                                                                    \
    void give_back() { BENCH_CHECK(!module##_map_shrink(&t)); }                                          \
    void rebuild() { BENCH_CHECK(!module##_rebuild(&t)); }                                               \
    void from_sorted(const Keys &keys, const Keys &values) {                                             \
      BENCH_CHECK(!module##_from_sorted(keys.data(), keys.size(), values.data(), values.size(), &t));    \
    }                                                                                                    \
  }

REW_CONTENDER(Bfs, bfs);
REW_CONTENDER(Linked, linked);
REW_CONTENDER(Btree, btree_u64);

// A key as 15 hexadecimal digits, which a std::string still holds within itself.
struct Text {
  static constexpr size_t size = 15;
  char digits[size];
  explicit Text(uint64_t key) {
    for (size_t i = 0; i < size; i++) digits[i] = "0123456789abcdef"[key >> 4 * (size - 1 - i) & 15];
  }
  operator absl::string_view() const { return {digits, size}; }
};

struct BtreeOfText {
  btree_str_map t;
  BtreeOfText() { BENCH_CHECK(!btree_str_map_init(&t, nullptr)); }
  ~BtreeOfText() { btree_str_map_free(&t); }
  void give_back() { BENCH_CHECK(!btree_str_map_shrink(&t)); }
  void insert(uint64_t key, uint64_t value) { BENCH_CHECK(!btree_str_insert(&t, Text(key).digits, Text::size, value)); }
  void remove(uint64_t key) { BENCH_CHECK(!btree_str_remove(&t, Text(key).digits, Text::size)); }
  uint64_t get(uint64_t key) const {
    uint64_t value;
    BENCH_CHECK(!btree_str_get(&t, Text(key).digits, Text::size, 0, &value));
    return value;
  }
  void get_many(size_t n, const uint64_t *keys, const uint64_t *zeros, uint64_t *values) const {
    std::vector<Text> texts(keys, keys + n);
    std::vector<size_t> offsets(n + 1);
    for (size_t i = 0; i <= n; i++) offsets[i] = i * Text::size;
    BENCH_CHECK(!btree_str_get_many(&t, n, texts[0].digits, offsets.data(), zeros, values, nullptr));
  }
  uint64_t sum() const {
    uint64_t total;
    BENCH_CHECK(!btree_str_total(&t, &total));
    return total;
  }
};

// `Made` is what a key is first made into, and `Given` how the map is given that.
template <class Map, class Made = uint64_t, class Given = uint64_t>
struct Standard {
  Map map;
  void insert(uint64_t key, uint64_t value) { map.insert_or_assign(Given(Made(key)), value); }
  void remove(uint64_t key) { map.erase(Given(Made(key))); }
  uint64_t get(uint64_t key) const {
    auto found = map.find(Given(Made(key)));
    return found == map.end() ? 0 : found->second;
  }
  uint64_t sum() const {
    uint64_t total = 0;
    for (const auto &entry : map) total += entry.second;
    return total;
  }
};

// The peers have no batched search, so theirs is a loop.
template <class Map>
struct Peer : Map {
  void give_back() { mi_collect(true); }
  void get_many(size_t n, const uint64_t *keys, const uint64_t *, uint64_t *values) const {
    for (size_t i = 0; i < n; i++) values[i] = this->get(keys[i]);
  }
};

uint64_t value_of(uint64_t key) { return key >> 7 | 1; }

enum class Kind : uint8_t { find, insert, remove };

struct Mix {
  Keys keys;
  std::vector<Kind> kinds;
};

// Draws keys and operations, and knows which keys the map holds after them. In sorted order the map is a
// sliding window: each new key is the greatest, and the key removed is the least.
class Workload {
 public:
  Workload(size_t size, bool sorted) : held(size), sorted(sorted) {
    for (uint64_t &key : held) key = fresh();
  }

  Keys held;

  uint64_t fresh() { return sorted ? last += 1 + below(1u << 30) : bench_random(&state); }

  Keys reordered() {
    Keys keys = held;
    if (sorted) {
      std::sort(keys.begin(), keys.end());
    } else {
      for (size_t i = keys.size(); i > 1; i--) std::swap(keys[i - 1], keys[below(i)]);
    }
    return keys;
  }

  // Updates are a removal and an insertion by turns, so the size is steady.
  Mix mix(size_t operations, unsigned percent_finds) {
    Mix mix{Keys(operations), std::vector<Kind>(operations)};
    for (size_t i = 0; i < operations; i++) {
      if (below(100) < percent_finds) {
        mix.kinds[i] = Kind::find, mix.keys[i] = held[below(held.size())];
      } else if ((vacant = !vacant)) {
        victim = sorted ? removed++ % held.size() : below(held.size());
        mix.kinds[i] = Kind::remove, mix.keys[i] = held[victim];
      } else {
        mix.kinds[i] = Kind::insert, mix.keys[i] = held[victim] = fresh();
      }
    }
    return mix;
  }

 private:
  bool sorted, vacant = false;
  uint64_t state = 1, last = 0;
  size_t victim = 0, removed = 0;

  size_t below(size_t n) { return bench_random(&state) % n; }
};

// Reports the seconds for each operation, and the checksum that `work` returns.
template <class Work>
void timed(const char *name, size_t operations, Work work) {
  double start = bench_thread_time();
  uint64_t answer = work();
  bench_report(name, (bench_thread_time() - start) / double(operations));
  bench_answer(name, answer);
}

template <class Map>
uint64_t insert_each(Map &map, const Keys &keys) {
  for (uint64_t key : keys) map.insert(key, value_of(key));
  return map.get(keys[0]);
}

// The others have no such call, so theirs is a loop.
template <class Map>
void insert_all(Map &map, const Keys &keys, const Keys &) { insert_each(map, keys); }

void insert_all(Btree &map, const Keys &keys, const Keys &values) {
  BENCH_CHECK(!btree_u64_insert_all(&map.t, keys.data(), keys.size(), values.data(), values.size()));
}

template <class Map>
uint64_t play(Map &map, const Mix &mix) {
  uint64_t total = 0;
  for (size_t i = 0; i < mix.keys.size(); i++) {
    uint64_t key = mix.keys[i];
    switch (mix.kinds[i]) {
      case Kind::find: total += map.get(key); break;
      case Kind::insert: map.insert(key, value_of(key)); break;
      case Kind::remove: map.remove(key); break;
    }
  }
  return total;
}

template <class Map>
void reads(const Map &map, const Keys &queries, size_t operations) {
  size_t n = queries.size(), batch = std::min<size_t>(n, 1024), sums = std::max<size_t>(2, (4u << 20) / n);
  timed("find", operations, [&] {
    uint64_t total = 0;
    for (size_t i = 0; i < operations; i++) total += map.get(queries[i & (n - 1)]);
    return total;
  });
  Keys zeros(batch), values(batch);
  timed("batched find", operations, [&] {
    uint64_t total = 0;
    for (size_t i = 0; i < operations; i += batch) {
      map.get_many(batch, &queries[i & (n - 1)], zeros.data(), values.data());
      for (uint64_t value : values) total += value;
    }
    return total;
  });
  timed("sum", sums * n, [&] {
    uint64_t total = 0;
    for (size_t i = 0; i < sums; i++) {
      total += map.sum();
      BENCH_KEEP(&map);
    }
    return total;
  });
}

template <class Map>
void speed(Workload work) {
  // Nothing is freed before the memory is measured, so the map cannot hide in pages that were resident.
  size_t n = work.held.size(), operations = std::min<size_t>(16 * n, 1u << 20);
  Keys keys = work.held, queries = work.reordered();
  Mix read_heavy = work.mix(operations, 90), update_heavy = work.mix(operations, 50);
  Keys left = work.reordered();
  Map map;
  double before = bench_resident();
  timed("insert", n, [&] { return insert_each(map, keys); });
  bench_report("bytes", (bench_resident() - before) / double(n));
  reads(map, queries, operations);
  timed("read-heavy", operations, [&] { return play(map, read_heavy); });
  timed("update-heavy", operations, [&] { return play(map, update_heavy); });
  bench_answer("after the mixes", map.sum());
  timed("remove", n, [&] {
    for (uint64_t key : left) map.remove(key);
    return map.sum();
  });
}

template <class Map>
void fill(Workload work) {
  Map map;
  timed("insert", work.held.size(), [&] { return insert_each(map, work.held); });
}

template <class Map>
void bulk(Workload work) {
  Keys keys(65536), values(keys.size());
  for (size_t i = 0; i < keys.size(); i++) values[i] = value_of(keys[i] = work.fresh());
  Map map;
  insert_each(map, work.held);
  timed("insert all", keys.size(), [&] { return insert_all(map, keys, values), 0; });
  bench_answer("after all", map.sum());
}

// Each operation counts with its best time in two passes, so that an interrupt is not taken for its cost.
// The second pass must fault its pages in as the first did.
template <class Map>
void slowest(Workload work) {
  Keys keys = work.held, left = work.reordered();
  std::vector<float> inserts(keys.size(), 1e9), removes(keys.size(), 1e9);
  auto each = [](const Keys &keys, std::vector<float> &best, auto operation) {
    for (size_t i = 0; i < keys.size(); i++) {
      double start = bench_now();
      operation(keys[i]);
      best[i] = std::min(best[i], float(bench_now() - start));
    }
  };
  for (int pass = 0; pass < 2; pass++) {
    Map map;
    map.give_back();
    each(keys, inserts, [&](uint64_t key) { map.insert(key, value_of(key)); });
    bench_answer("full", map.sum());
    each(left, removes, [&](uint64_t key) { map.remove(key); });
    bench_answer("emptied", map.sum());
  }
  bench_report("slowest insert", *std::max_element(inserts.begin(), inserts.end()));
  bench_report("slowest remove", *std::max_element(removes.begin(), removes.end()));
}

template <class Map>
void compact(Workload work, bool by_rebuild) {
  size_t n = work.held.size();
  Keys keys = work.held, queries = work.reordered(), values(n);
  if (!by_rebuild) std::sort(keys.begin(), keys.end());
  std::transform(keys.begin(), keys.end(), values.begin(), value_of);
  Map map;
  double before = bench_resident();
  if (by_rebuild) insert_each(map, keys);
  timed("build", n, [&] {
    by_rebuild ? map.rebuild() : map.from_sorted(keys, values);
    return map.get(keys[0]) == values[0];
  });
  if (by_rebuild) map.give_back(), malloc_trim(0);
  bench_report("bytes", (bench_resident() - before) / double(n));
  reads(map, queries, std::min<size_t>(16 * n, 1u << 20));
}

template <class Map, bool compacts = false>
void measure(const std::string &part, Workload work) {
  if (part == "speed") return speed<Map>(std::move(work));
  if (part == "fill") return fill<Map>(std::move(work));
  if (part == "bulk") return bulk<Map>(std::move(work));
  if (part == "slowest") return slowest<Map>(std::move(work));
  BENCH_CHECK(compacts && (part == "rebuild" || part == "from_sorted"));
  if constexpr (compacts) compact<Map>(std::move(work), part == "rebuild");
}

}  // namespace

int main(int argc, char **argv) {
  BENCH_CHECK(argc == 5);
  const std::map<std::string, void (*)(const std::string &, Workload)> contenders = {
      {"btree", measure<Btree, true>},
      {"btree-str", measure<BtreeOfText>},
      {"bfs", measure<Bfs, true>},
      {"linked", measure<Linked, true>},
      {"std", measure<Peer<Standard<std::map<uint64_t, uint64_t>>>>},
      {"absl", measure<Peer<Standard<absl::btree_map<uint64_t, uint64_t>>>>},
      {"absl-str", measure<Peer<Standard<absl::btree_map<std::string, uint64_t>, Text, absl::string_view>>>},
      {"avl", measure<Peer<PointerAvl>>},
  };
  contenders.at(argv[2])(argv[1], Workload(size_t(1) << atoi(argv[4]), !strcmp(argv[3], "sorted")));
}
