#pragma once

#include <cstdint>
#include <cstdio>
#include <memory>
#include <vector>

#include "Kernels/Tpc/event.h"

namespace gpureco::standalone {

/// Sorts clusters into events as they come, in any order. Past a million it moves them to an
/// unnamed file in the temporary folder, so that memory stays flat however many events there are.
class ClusterSpool {
 public:
  explicit ClusterSpool(std::size_t most_in_memory = std::size_t{1} << 20)
      : most_in_memory_(most_in_memory) {}

  /// Events are numbered from 0, without gaps. Returns how many clusters this one has now.
  std::size_t add(std::size_t event, const tpc::Cluster& cluster);
  /// In the order in which they came.
  [[nodiscard]] std::vector<tpc::Cluster> clusters_of(std::size_t event) const;

 private:
  struct Extent {
    std::uint64_t offset;  // bytes
    std::size_t count;
  };
  struct Bin {
    std::vector<Extent> in_file;
    std::vector<tpc::Cluster> in_memory;
    std::size_t count = 0;
  };

  void move_to_file();

  std::size_t most_in_memory_;
  std::size_t in_memory_ = 0;
  std::vector<Bin> bins_;
  std::shared_ptr<std::FILE> file_;
  std::uint64_t file_bytes_ = 0;
};

}  // namespace gpureco::standalone
