// From the clusters of any source to those that the tracker gets.
#pragma once

#include <algorithm>

#include "Base/buffer.hpp"
#include "Kernels/Tpc/detector.hpp"
#include "Kernels/Tpc/event.h"
#include "Standalone/Io/table.hpp"

namespace gpureco::tpc::app {

/// A cluster's id is its place in the source, which counts the clusters that were left out too.
class ClusterIds {
 public:
  ClusterIds() = default;
  /// `left_out` holds ids, in ascending order.
  explicit ClusterIds(std::vector<u32> left_out) : kept_before_(std::move(left_out)) {
    for (u32 i = 0; i < kept_before_.size(); ++i) kept_before_[i] -= i;
  }

  /// Of the cluster that the tracker knows by this index.
  [[nodiscard]] u32 id_of(u32 index) const {
    return index +
           static_cast<u32>(std::ranges::upper_bound(kept_before_, index) - kept_before_.begin());
  }

  /// Equal for equal ids.
  [[nodiscard]] const std::vector<u32>& gaps() const { return kept_before_; }

 private:
  std::vector<u32> kept_before_;  // For each cluster that was left out.
};

struct Prepared {
  HostBuffer<const Cluster> clusters;  ///< What the tracker gets.
  ClusterIds ids;
  std::size_t strays = 0;
  std::size_t duplicates = 0;
  std::string warning;  ///< About those two, if there are any.

  /// As many as the source has.
  [[nodiscard]] std::size_t rows() const { return clusters.size() + strays + duplicates; }
};

/// Fills in sectors and rows, and leaves out strays and exact duplicates. Throws an error of the
/// kind `input` if the clusters do not belong to this detector.
Prepared prepare_event(io::Table table, const Detector& detector);

}  // namespace gpureco::tpc::app
