#pragma once

#include "Base/backend.hpp"
#include "Base/base_settings.hpp"
#include "Base/chain.hpp"

namespace gpureco::detail {

/// For a chain whose steps allow batches. One small event leaves most of a GPU idle, and its
/// commands take longer than its work. The numbers come from a model; no GPU has measured them.
inline Concurrency concurrency_for(const Settings& settings, DeviceKind kind) {
  constexpr std::size_t upload_kernels_and_download = 3;
  constexpr std::size_t gpu_batch = 64;
  constexpr std::size_t elements_that_fill_a_gpu = std::size_t{1} << 20;
  const auto count = [&](const Setting& s) {
    return static_cast<std::size_t>(settings.integer(s));
  };
  Concurrency chosen{count(setting::in_flight), count(setting::batch)};
  if (kind != DeviceKind::gpu) return chosen;
  if (!settings.entries().contains(setting::in_flight.key)) {
    chosen.in_flight = std::min(upload_kernels_and_download, count(setting::streams));
  }
  if (!settings.entries().contains(setting::batch.key)) {
    chosen.batch = gpu_batch;
    chosen.batch_elements = elements_that_fill_a_gpu;
  }
  return chosen;
}

}  // namespace gpureco::detail
