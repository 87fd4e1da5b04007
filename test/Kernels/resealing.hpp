// For tests that take a changed .ctf file past its checksums.
#pragma once

#include <cstring>

#include "Kernels/Tpc/compression/container.hpp"

namespace gpureco::test {

/// Mends the file's size, and the checksum of every section that lies within it.
inline void reseal(std::span<std::byte> file) {
  constexpr std::size_t size_place = 12;
  const auto put = [&](std::size_t place, u64 value) { std::memcpy(&file[place], &value, 8); };
  if (file.size() < size_place + 8) return;
  put(size_place, file.size());
  for (std::size_t place = size_place + 8; place + 16 <= file.size();) {
    u64 length = 0;
    std::memcpy(&length, &file[place], 8);
    if (length > file.size() - place - 16) return;
    put(place + 8 + length, tpc::detail::ctf::checksum(file.subspan(place + 8, length)));
    place += length + 16;
  }
}

}  // namespace gpureco::test
