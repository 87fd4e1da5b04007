#include "Base/buffer.hpp"

#include <fmt/core.h>

#include "Base/detail/memory/heap.hpp"

namespace gpureco::detail {
namespace {

[[noreturn]] void throw_outside(const BufferRange& range, std::size_t whole) {
  throw Error(
      ErrorKind::usage,
      fmt::format("a sub-range reaches past the end of the buffer {}, which has {} bytes there",
                  range.name(), whole));
}

}  // namespace

const BufferState& BufferRange::buffer() const {
  if (state) return *state;
  throw Error(ErrorKind::usage, "a buffer handle is empty: it was never assigned, or moved away");
}

std::size_t BufferRange::size_within(std::size_t whole) const {
  if (offset > whole || (bytes != to_the_end && bytes > whole - offset))
    throw_outside(*this, whole);
  return std::min(bytes, whole - offset);
}

BufferRange BufferRange::sub(std::size_t first, std::size_t count, std::size_t unit) const {
  const std::size_t most = (bytes == to_the_end ? to_the_end / 2 - offset : bytes) / unit;
  if (first > most || (count != to_the_end && count > most - first)) throw_outside(*this, bytes);
  const std::size_t rest = bytes == to_the_end ? to_the_end : bytes - first * unit;
  return {state, offset + first * unit, count == to_the_end ? rest : count * unit};
}

std::size_t BufferRange::size() const {
  if (bytes != to_the_end) return bytes;
  throw Error(ErrorKind::usage,
              fmt::format("the size of {} depends on the event: ask Step::size", name()));
}

const std::string& BufferRange::name() const { return buffer().name; }

}  // namespace gpureco::detail
