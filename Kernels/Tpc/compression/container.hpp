// The bytes of a .ctf file, around its streams. docs/compression.md lists them.
#pragma once

#include <cstddef>
#include <span>
#include <string>
#include <vector>

#include "Kernels/Tpc/compression.hpp"
#include "Kernels/Tpc/compression/bytes.hpp"
#include "Kernels/Tpc/compression/data.h"

namespace gpureco::tpc::detail::ctf {

constexpr u32 format_version = 1;
constexpr u32 most_block_clusters = 1 << 21;
/// Times are smaller than this, on either side of the frame's origin.
constexpr int time_limit = 1 << 24;

constexpr std::size_t streams_for(std::size_t clusters) {
  return (clusters + stream_clusters - 1) / stream_clusters;
}

/// XXH64, with the seed 0.
u64 checksum(std::span<const std::byte> bytes);

struct Header {
  u64 detector = 0, calibration = 0;  ///< Fingerprints.
  std::string detector_name;
  Readout readout;
  std::int64_t time_origin = 0;
  FrameAttributes attributes;
};

/// The clusters of a stretch of time, coded.
struct Block {
  int first_time = 0;  ///< In bins.
  u32 clusters = 0;
  u64 digest = 0;            ///< Of the clusters themselves.
  std::vector<u16> weights;  ///< By table and symbol.
  std::vector<u32> starts;   ///< Each stream's first word, and then the number of words.
  std::vector<u32> words;
};

class FileWriter {
 public:
  explicit FileWriter(const Header& header);
  void add(const Block& block);
  [[nodiscard]] std::vector<std::byte> finish() &&;

 private:
  ByteWriter file_;
};

/// Its errors are of the kind `input`. It allocates only for what the file's bytes hold.
class FileReader {
 public:
  /// Checks the file's size and all its checksums. The bytes must outlive the reader.
  explicit FileReader(std::span<const std::byte> file);

  [[nodiscard]] const Header& header() const { return header_; }
  [[nodiscard]] std::size_t blocks() const { return blocks_.size(); }
  /// As the blocks state them.
  [[nodiscard]] std::size_t clusters() const;
  /// Its weights and streams have the sizes that the kernels rely on, spare words included.
  [[nodiscard]] Block block(std::size_t index) const;

 private:
  Header header_;
  std::vector<std::span<const std::byte>> blocks_;
};

}  // namespace gpureco::tpc::detail::ctf
