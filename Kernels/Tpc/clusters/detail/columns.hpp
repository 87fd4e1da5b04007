// Gathers the parts' clusters into a frame's columns.
#pragma once

#include <span>
#include <vector>

#include "Kernels/Tpc/clusters/kernels/data.h"
#include "Kernels/Tpc/frame.hpp"

namespace gpureco::tpc::detail::clusters {

class ClusterColumns {
 public:
  /// Room that is never written takes no memory, so `expected` may be generous.
  explicit ClusterColumns(std::size_t expected) {
    const auto reserve = [&](auto&... columns) { (columns.reserve(expected), ...); };
    reserve(sector_, row_, pad_, time_, sigma_pad_, sigma_time_, q_max_, q_total_);
  }

  void append(std::span<const ClusterRecord> records) {
    append(sector_, records, &ClusterRecord::sector);
    append(row_, records, &ClusterRecord::row);
    append(pad_, records, &ClusterRecord::pad);
    append(time_, records, &ClusterRecord::time);
    append(sigma_pad_, records, &ClusterRecord::sigma_pad, 1.0F / sigma_steps);
    append(sigma_time_, records, &ClusterRecord::sigma_time, 1.0F / sigma_steps);
    append(q_max_, records, &ClusterRecord::q_max);
    append(q_total_, records, &ClusterRecord::q_total);
  }

  FrameClusters finish(const Readout& readout, u32 time_origin) && {
    return {readout,        time_origin,     shared(sector_),    shared(row_),
            shared(pad_),   shared(time_),   shared(sigma_pad_), shared(sigma_time_),
            shared(q_max_), shared(q_total_)};
  }

 private:
  template <class T, class Member>
  static void append(std::vector<T>& column, std::span<const ClusterRecord> records,
                     Member ClusterRecord::*member, T unit = 1) {
    column.resize(column.size() + records.size());
    T* next = column.data() + (column.size() - records.size());
    for (const ClusterRecord& record : records) *next++ = static_cast<T>(record.*member * unit);
  }

  template <class T>
  static HostBuffer<const T> shared(std::vector<T>& column) {
    return HostBuffer<const T>(std::move(column));
  }

  std::vector<u8> sector_, row_;
  std::vector<float> pad_, time_, sigma_pad_, sigma_time_;
  std::vector<u16> q_max_, q_total_;
};

}  // namespace gpureco::tpc::detail::clusters
