// Keys in the patterns that make sorts slow or wrong.
#pragma once

#include <algorithm>
#include <array>
#include <bit>
#include <random>
#include <string_view>
#include <vector>

#include "Base/kernel/types.h"

namespace gpureco::test {

inline constexpr std::array<std::string_view, 11> spreads = {
    "uniform", "narrow", "scattered_bits", "exponential", "floats",       "few_values",
    "equal",   "rising", "nearly_rising",  "falling",     "counting_down"};

template <class Key>
std::vector<Key> spread_keys(std::string_view spread, std::size_t count) {
  std::mt19937_64 random(count);
  std::vector<Key> keys(count);
  for (std::size_t i = 0; i < count; ++i) {
    const auto any = static_cast<Key>(random());
    keys[i] = any;
    if (spread == "narrow") keys[i] = 1000000 + any % 70000;
    if (spread == "scattered_bits") keys[i] = any & static_cast<Key>(0x8001003080100601);
    if (spread == "exponential") keys[i] = any >> (random() % (8 * sizeof(Key)));
    if (spread == "floats") keys[i] = std::bit_cast<u32>(static_cast<float>(any));
    if (spread == "few_values") keys[i] = static_cast<Key>(any % 4 * 0x9e3779b97f4a7c15);
    if (spread == "equal") keys[i] = 42;
    if (spread == "counting_down") keys[i] = static_cast<Key>((count - i) / 3);
  }
  if (spread.ends_with("rising")) std::ranges::sort(keys);
  if (spread == "falling") std::ranges::sort(keys, std::greater());
  for (std::size_t i = 0; spread == "nearly_rising" && i < count / 100; ++i) {
    std::swap(keys[i * 100], keys[random() % count]);
  }
  return keys;
}

}  // namespace gpureco::test
