#pragma once

#include <functional>

#include "Standalone/Io/table.hpp"

namespace gpureco::tpc::app {

/// `value` is a member of an item, or a function of it.
template <class Number, class Items, class Value>
io::Column column_of(std::string name, const Items& items, const Value& value) {
  std::vector<Number> numbers;
  numbers.reserve(items.size());
  for (const auto& item : items) numbers.push_back(static_cast<Number>(std::invoke(value, item)));
  return {std::move(name), std::move(numbers)};
}

}  // namespace gpureco::tpc::app
