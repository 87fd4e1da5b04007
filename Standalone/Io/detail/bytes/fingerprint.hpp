#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

namespace gpureco::io::detail {

/// The CRC-32 of some bytes, and above it the low half of their number.
using Fingerprint = std::uint64_t;

class Fingerprinter {
 public:
  void add_bytes(const void* data, std::size_t bytes);

  /// For types without padding.
  template <class Range>
  void add_all(const Range& values) {
    add_bytes(values.data(), values.size() * sizeof *values.data());
  }

  [[nodiscard]] Fingerprint result() const { return bytes_ << 32 | crc_; }

 private:
  std::uint64_t crc_ = 0;
  std::uint64_t bytes_ = 0;
};

Fingerprint fingerprint_of(std::string_view bytes);
/// Nothing if it cannot be read.
std::optional<Fingerprint> file_fingerprint(const std::string& path);

}  // namespace gpureco::io::detail
