// The book of book.rew as a C++ class. A fault becomes an exception.
#pragma once

#include <stdexcept>
#include <utility>
#include <vector>

#include "book.h"

class Book {
 public:
  Book() {
    check(book_book_init(&book_, nullptr));
    check(book_empty(&book_));
  }
  ~Book() { book_book_free(&book_); }
  Book(const Book &) = delete;
  Book &operator=(const Book &) = delete;

  book_fill place(uint32_t id, bool is_buy, int32_t limit, uint32_t qty) {
    book_fill done;
    check((is_buy ? book_buy : book_sell)(&book_, book_make_Order(id, qty), limit, &done));
    return done;
  }

  uint32_t cancel(uint32_t id, bool is_buy, int32_t price) {
    uint32_t left;
    check(book_cancel(&book_, id, is_buy, price, &left));
    return left;
  }

  std::vector<std::pair<int32_t, int64_t>> depth(bool is_buy) const {
    book_level_array levels{};
    check(book_depth(&book_, is_buy, &levels));
    std::vector<std::pair<int32_t, int64_t>> found;
    for (size_t i = 0; i < levels.length; i++) found.emplace_back(levels.data[i].price, levels.data[i].qty);
    book_level_array_free(&levels);
    return found;
  }

 private:
  static void check(rew_status status) {
    if (status != REW_OK) throw std::runtime_error(rew_status_text(status));
  }

  book_book book_;
};
