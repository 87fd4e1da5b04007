// Little-endian numbers, text and short codes, in a row of bytes.
#pragma once

#include <bit>
#include <cstring>
#include <span>
#include <string>
#include <vector>

#include "Base/error.hpp"
#include "Base/kernel/types.h"

namespace gpureco::tpc::detail::ctf {

static_assert(std::endian::native == std::endian::little);

[[noreturn]] inline void throw_damaged(const std::string& cause) {
  throw Error(ErrorKind::input, "the file is damaged: " + cause);
}

class ByteWriter {
 public:
  template <class T>
  void put_all(std::span<const T> values) {
    const std::size_t end = bytes_.size();
    bytes_.resize(end + values.size_bytes());
    if (!values.empty()) std::memcpy(&bytes_[end], values.data(), values.size_bytes());
    free_bits_ = 0;
  }
  template <class T>
    requires std::is_arithmetic_v<T>
  void put(T value) {
    put_all(std::span<const T>(&value, 1));
  }
  void put(const std::string& text) {
    put(static_cast<u32>(text.size()));
    put_all(std::span(text));
  }
  /// Exponential Golomb: the bits of value + 1, after one 0 for each but the first.
  void put_code(u32 value) {
    for (auto bit = 2 * static_cast<int>(std::bit_width(value + 1)) - 2; bit >= 0; --bit) {
      if (free_bits_ == 0) {
        bytes_.emplace_back();
        free_bits_ = 8;
      }
      bytes_.back() |= static_cast<std::byte>((u64{value + 1} >> bit & 1) << --free_bits_);
    }
  }

  [[nodiscard]] std::vector<std::byte>& bytes() { return bytes_; }

 private:
  std::vector<std::byte> bytes_;
  int free_bits_ = 0;  ///< In the last byte.
};

/// Never reads, nor allocates for, more than there is.
class ByteReader {
 public:
  /// `name` says in an error what the bytes are.
  ByteReader(std::span<const std::byte> bytes, std::string name)
      : rest_(bytes), name_(std::move(name)) {}

  std::span<const std::byte> take(std::size_t count) {
    require(count <= rest_.size(), "ends too early");
    const std::span<const std::byte> taken = rest_.first(count);
    rest_ = rest_.subspan(count);
    unread_bits_ = 0;
    return taken;
  }
  /// With `spare` zeros after them.
  template <class T>
  std::vector<T> get_all(u32 count, std::size_t spare = 0) {
    const std::span<const std::byte> bytes = take(count * sizeof(T));
    std::vector<T> values(count + spare);
    if (count != 0) std::memcpy(values.data(), bytes.data(), bytes.size());
    return values;
  }
  template <class T>
  T get() {
    return get_all<T>(1)[0];
  }
  std::string get_text() {
    const std::vector<char> text = get_all<char>(get<u32>());
    return {text.begin(), text.end()};
  }
  u32 get_code() {
    constexpr int most_zeros = 24;
    int zeros = 0;
    while (get_bit() == 0) require(++zeros <= most_zeros, "has a code that is too long");
    u32 value = 1;
    for (; zeros > 0; --zeros) value = 2 * value + get_bit();
    return value - 1;
  }

  [[nodiscard]] bool at_end() const { return rest_.empty(); }
  void require(bool holds, const char* otherwise) const {
    if (!holds) throw_damaged(name_ + " " + otherwise);
  }

 private:
  u32 get_bit() {
    if (unread_bits_ == 0) {
      last_byte_ = std::to_integer<u32>(take(1)[0]);
      unread_bits_ = 8;
    }
    return last_byte_ >> --unread_bits_ & 1;
  }

  std::span<const std::byte> rest_;
  std::string name_;
  u32 last_byte_ = 0;
  int unread_bits_ = 0;
};

}  // namespace gpureco::tpc::detail::ctf
