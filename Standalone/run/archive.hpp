// Values as bytes, for another rank of the same build.
#pragma once

#include <cstring>
#include <string>
#include <string_view>
#include <tuple>
#include <type_traits>

#include "Base/error.hpp"

namespace gpureco::standalone {

/// Takes what can be copied as bytes, strings, vectors, and any type for which a function
/// `fields(value)` ties the members.
///
///     auto fields(Count& c) { return std::tie(c.name, c.bins); }
///     const Count copy = unpack<Count>(pack(count));
class Archive {
 public:
  Archive() = default;
  explicit Archive(std::string_view bytes) : unread_(bytes), is_reading_(true) {}

  template <class T>
  void carry(T& value) {
    if constexpr (std::is_trivially_copyable_v<T>) {
      carry_bytes(&value, sizeof value);
    } else if constexpr (requires { value.resize(0); }) {
      std::size_t size = value.size();
      carry(size);
      if (is_reading_) value.resize(available(size));
      if constexpr (std::is_trivially_copyable_v<typename T::value_type>) {
        carry_bytes(value.data(), size * sizeof(typename T::value_type));
      } else {
        for (auto& element : value) carry(element);
      }
    } else if constexpr (requires { value.second; }) {
      carry(value.first);
      carry(value.second);
    } else {
      std::apply([this](auto&... members) { (carry(members), ...); }, fields(value));
    }
  }

  std::string take_written() { return std::move(written_); }

 private:
  [[nodiscard]] std::size_t available(std::size_t bytes) const {
    if (bytes <= unread_.size()) return bytes;
    throw Error(ErrorKind::input, "a message between ranks is cut off; do all run one build?");
  }

  void carry_bytes(void* data, std::size_t bytes) {
    if (bytes == 0) return;
    if (is_reading_) {
      std::memcpy(data, unread_.data(), available(bytes));
      unread_.remove_prefix(bytes);
    } else {
      written_.append(static_cast<const char*>(data), bytes);
    }
  }

  std::string written_;
  std::string_view unread_;
  bool is_reading_ = false;
};

template <class T>
std::string pack(T value) {
  Archive archive;
  archive.carry(value);
  return archive.take_written();
}

template <class T>
T unpack(std::string_view bytes) {
  T value{};
  Archive(bytes).carry(value);
  return value;
}

}  // namespace gpureco::standalone
