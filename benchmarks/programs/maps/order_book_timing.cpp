// Times one flow of orders through an order book: `order_book CONTENDER SPREAD RESTING`.
#include <mimalloc-new-delete.h>

#include <algorithm>
#include <functional>
#include <list>
#include <map>

#include "../../../examples/order_book/book.hpp"
#include "timing.h"

namespace {

const int EVENTS = 2000000;

class Standard {
 public:
  book_fill place(uint32_t id, bool is_buy, int32_t limit, uint32_t qty) {
    return is_buy ? place(asks_, bids_, id, limit, qty) : place(bids_, asks_, id, limit, qty);
  }

  uint32_t cancel(uint32_t id, bool is_buy, int32_t price) {
    return is_buy ? cancel(bids_, id, price) : cancel(asks_, id, price);
  }

 private:
  using Queue = std::list<book_order>;

  template <class Other, class Own>
  static book_fill place(Other &other, Own &own, uint32_t id, int32_t limit, uint32_t qty) {
    book_fill done{0, 0};
    while (done.qty < qty && !other.empty() && !other.key_comp()(limit, other.begin()->first)) {
      auto &[price, queue] = *other.begin();
      uint32_t traded = std::min(queue.front().qty, qty - done.qty);
      done.qty += traded;
      done.worth += int64_t(traded) * price;
      if (!(queue.front().qty -= traded)) queue.pop_front();
      if (queue.empty()) other.erase(other.begin());
    }
    if (done.qty < qty) own[limit].push_back({id, qty - done.qty});
    return done;
  }

  template <class Side> static uint32_t cancel(Side &side, uint32_t id, int32_t price) {
    auto level = side.find(price);
    if (level == side.end()) return 0;
    Queue &queue = level->second;
    auto order = std::find_if(queue.begin(), queue.end(), [id](book_order o) { return o.id == id; });
    if (order == queue.end()) return 0;
    uint32_t left = order->qty;
    queue.erase(order);
    if (queue.empty()) side.erase(level);
    return left;
  }

  std::map<int32_t, Queue, std::greater<>> bids_;
  std::map<int32_t, Queue> asks_;
};

struct Event {
  uint32_t id, qty;  // A quantity of 0 cancels.
  int32_t price;
  bool is_buy;
};

// Prices lie within `spread` ticks of a middle that wanders, most of them near it, and a tenth of them across it.
// Once `resting` orders have been placed, each new one is followed by the cancelling of a random earlier one.
std::vector<Event> flow(int spread, size_t resting) {
  std::vector<Event> events, placed;
  uint64_t state = 1;
  int32_t middle = 1000000;
  for (uint32_t id = 1; events.size() < EVENTS; id++) {
    auto below = [&](uint64_t bound) { return int32_t(bench_random(&state) % bound); };
    if (!below(64)) middle += below(3) - 1;
    bool is_buy = below(2);
    int32_t away = below(10) ? 1 + below(1 + below(spread)) : -below(1 + spread / 10);
    placed.push_back({id, uint32_t(1 + below(100)), is_buy ? middle - away : middle + away, is_buy});
    events.push_back(placed.back());
    if (placed.size() > resting) {
      std::swap(placed[below(placed.size())], placed.back());
      events.push_back({placed.back().id, 0, placed.back().price, placed.back().is_buy});
      placed.pop_back();
    }
  }
  return events;
}

template <class Contender> void time(const std::vector<Event> &events) {
  Contender book;
  uint64_t answer = 0;
  double start = bench_thread_time();
  for (const Event &e : events) {
    answer *= 31;
    answer += e.qty ? book.place(e.id, e.is_buy, e.price, e.qty).worth : book.cancel(e.id, e.is_buy, e.price);
  }
  bench_report("event", (bench_thread_time() - start) / events.size());
  bench_answer("fills", answer);
}

}  // namespace

int main(int argc, char **argv) {
  BENCH_CHECK(argc == 4);
  (strcmp(argv[1], "rew") ? time<Standard> : time<Book>)(flow(atoi(argv[2]), atoi(argv[3])));
}
