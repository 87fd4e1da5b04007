// Values as bytes, for another rank of the same build.
#pragma once

#include <cereal/archives/binary.hpp>
#include <cereal/types/string.hpp>
#include <cereal/types/vector.hpp>
#include <sstream>

#include "Base/error.hpp"

namespace gpureco::io::detail {

template <class T>
std::string to_bytes(const T& value) {
  std::ostringstream bytes;
  cereal::BinaryOutputArchive{bytes}(value);
  return std::move(bytes).str();
}

template <class T>
T from_bytes(std::string_view bytes) try {
  std::istringstream stream{std::string(bytes)};
  T value{};
  cereal::BinaryInputArchive{stream}(value);
  return value;
} catch (const cereal::Exception&) {
  throw Error(ErrorKind::input, "a message between ranks is cut off; do all run one build?");
}

}  // namespace gpureco::io::detail
