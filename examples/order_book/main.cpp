// Reads orders from standard input, one to a line, and then prints what still waits.
//
//   rewc book.rew -o build && cc -O2 -c build/book.c -o build/book.o
//   c++ -O2 -Ibuild main.cpp build/book.o -o build/book && build/book < orders.txt
#include <iostream>
#include <limits>
#include <sstream>
#include <string>
#include <unordered_map>

#include "book.hpp"

namespace {

struct Placed {
  bool is_buy;
  int32_t price;
};

bool is_positive(int64_t number) { return number > 0 && number <= std::numeric_limits<uint32_t>::max(); }

bool has_ended(std::istream &words) { return (words >> std::ws).eof(); }

// Whether the line is `buy ID QTY PRICE` or `sell ID QTY PRICE` with a new ID, `cancel ID`, or blank.
bool obey(const std::string &line, Book &book, std::unordered_map<int64_t, Placed> &placed) {
  std::istringstream words(line);
  std::string verb;
  int64_t id, qty;
  int32_t price;
  if (!(words >> verb)) return true;
  if (!(words >> id) || !is_positive(id)) return false;
  if (verb == "cancel" && has_ended(words) && placed.count(id)) {
    std::cout << id << " cancels " << book.cancel(id, placed[id].is_buy, placed[id].price) << '\n';
    return true;
  }
  if (verb != "buy" && verb != "sell") return false;
  if (!(words >> qty >> price) || !is_positive(qty) || !has_ended(words)) return false;
  if (!placed.emplace(id, Placed{verb == "buy", price}).second) return false;
  book_fill done = book.place(id, verb == "buy", price, qty);
  if (done.qty) std::cout << id << " trades " << done.qty << " for " << done.worth << '\n';
  return true;
}

}  // namespace

int main() {
  Book book;
  std::unordered_map<int64_t, Placed> placed;
  std::string line;
  for (int number = 1; std::getline(std::cin, line); number++) {
    if (obey(line, book, placed)) continue;
    std::cerr << "line " << number << ": expected `buy` or `sell` with a new ID, a quantity and a price, "
              << "or `cancel` with an old ID\n";
    return 2;
  }
  for (bool is_buy : {true, false}) {
    for (auto level : book.depth(is_buy)) {
      std::cout << (is_buy ? "bid " : "ask ") << level.second << " at " << level.first << '\n';
    }
  }
}
