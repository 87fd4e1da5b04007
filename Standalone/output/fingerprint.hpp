#pragma once

#include <zlib.h>

#include <cstdint>

namespace gpureco::standalone {

/// The CRC-32 of some bytes, and above it the low half of their number.
using Fingerprint = std::uint64_t;

class Fingerprinter {
 public:
  void add_bytes(const void* data, std::size_t bytes) {
    if (bytes > 0) crc_ = crc32_z(crc_, static_cast<const Bytef*>(data), bytes);
    bytes_ += bytes;
  }

  /// For types without padding.
  template <class Range>
  void add_all(const Range& values) {
    add_bytes(values.data(), values.size() * sizeof *values.data());
  }

  [[nodiscard]] Fingerprint result() const { return bytes_ << 32 | crc_; }

 private:
  uLong crc_ = 0;
  std::uint64_t bytes_ = 0;
};

}  // namespace gpureco::standalone
