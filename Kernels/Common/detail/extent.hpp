// What the algorithms' host code shares.
#pragma once

#include <algorithm>
#include <string>

#include "Base/error.hpp"
#include "Base/processor.hpp"
#include "Kernels/Common/kernels/data.h"

namespace gpureco::common::detail {

inline std::size_t tiles_for(std::size_t items, std::size_t tile) {
  return std::max<std::size_t>(1, (items + tile - 1) / tile);
}

inline std::size_t groups_for(std::size_t items, std::size_t tile) {
  return std::min<std::size_t>(tiles_for(items, tile), max_groups);
}

template <class T>
bool is_given(const Buffer<T>& buffer) {
  return buffer.range().state != nullptr;
}

/// A kernel that is told not to read a buffer still needs one.
inline const Buffer<u32>& given_or(const Buffer<u32>& buffer, const Buffer<u32>& other) {
  return is_given(buffer) ? buffer : other;
}

template <class T>
void require_room(const Step& step, const Buffer<T>& buffer, std::size_t items) {
  if (step.size(buffer) >= items) return;
  throw Error(ErrorKind::usage, "the buffer '" + buffer.name() + "' holds " +
                                    std::to_string(step.size(buffer)) + " elements, but " +
                                    std::to_string(items) + " are needed: make it longer");
}

/// Indices stay below 2^32 also where a tile reaches past the end.
template <class T>
Extent extent_of(const Step& step, const Buffer<T>& items, const Buffer<u32>& count) {
  if (step.size(items) > std::size_t{1} << 31U) {
    throw Error(ErrorKind::usage, "the buffer '" + items.name() +
                                      "' is too long for a scan, reduction or sort: these take "
                                      "at most 2^31 elements");
  }
  if (is_given(count)) require_room(step, count, 1);
  return {static_cast<u32>(step.size(items)), is_given(count) ? 1U : 0U};
}

}  // namespace gpureco::common::detail
