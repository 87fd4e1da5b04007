// Events on their way from a source to the tracker.
#pragma once

#include <algorithm>
#include <functional>
#include <memory>
#include <string>
#include <vector>

#include "Base/buffer.hpp"
#include "Kernels/Tpc/event.h"

namespace gpureco::standalone {

struct Truth;

/// The sector or row of a cluster whose source does not give it.
constexpr u16 not_given = 0xFFFF;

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

struct InputEvent {
  HostBuffer<const tpc::Cluster> clusters;  ///< What the tracker gets.
  ClusterIds ids;
  std::size_t strays = 0;
  std::size_t duplicates = 0;
  std::string warning;                 ///< About those two, if there are any.
  std::shared_ptr<const Truth> truth;  ///< Of a simulated event; its labels go by id.

  /// As many as the source has.
  [[nodiscard]] std::size_t rows() const { return clusters.size() + strays + duplicates; }
};

/// An event that can be loaded, at any time, any number of times and in any order.
/// A source of events is a function that lists these.
struct EventEntry {
  std::string name;  ///< Usable as part of a file name.
  std::string file;  ///< As the user gave it; empty for a simulated event.
  /// Throws an error that names the file, the line and the cause.
  std::function<InputEvent()> load;
  std::string group = {};  ///< Its name within an HDF5 file; else empty.
};

}  // namespace gpureco::standalone
