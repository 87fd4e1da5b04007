#include "Standalone/Io/detail/bytes/fingerprint.hpp"

#include <zlib.h>

#include <array>
#include <fstream>

namespace gpureco::io::detail {

void Fingerprinter::add_bytes(const void* data, std::size_t bytes) {
  if (bytes > 0) crc_ = crc32_z(crc_, static_cast<const Bytef*>(data), bytes);
  bytes_ += bytes;
}

Fingerprint fingerprint_of(std::string_view bytes) {
  Fingerprinter sum;
  sum.add_all(bytes);
  return sum.result();
}

std::optional<Fingerprint> file_fingerprint(const std::string& path) {
  std::ifstream file(path, std::ios::binary);
  Fingerprinter sum;
  for (std::array<char, 1 << 14> block; file;) {
    file.read(block.data(), block.size());
    sum.add_bytes(block.data(), static_cast<std::size_t>(file.gcount()));
  }
  return file.eof() && !file.bad() ? std::optional(sum.result()) : std::nullopt;
}

}  // namespace gpureco::io::detail
