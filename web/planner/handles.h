#pragma once

#include <cstdint>
#include <map>
#include <utility>

#include "core/fail.h"
#include "lang/value.h"

namespace wgk::web {

/// Objects that JavaScript knows by number. No number is given twice.
template <typename Item>
class Handles {
 public:
  [[nodiscard]] std::int64_t add(Item item) {
    items_.emplace(++last_, std::move(item));
    return last_;
  }

  [[nodiscard]] Item& at(const lang::Value& handle) {
    const auto item = items_.find(handle.as_integer());
    if (item == items_.end()) fail("the handle {} is closed", handle.as_integer());
    return item->second;
  }

  void erase(const lang::Value& handle) { items_.erase(handle.as_integer()); }

 private:
  std::map<std::int64_t, Item> items_;
  std::int64_t last_ = 0;
};

}  // namespace wgk::web
