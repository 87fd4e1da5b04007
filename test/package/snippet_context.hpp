// What the manual's snippets may take for granted.
#pragma once

#include <poll.h>

#include <chrono>
#include <iostream>
#include <stop_token>
#include <vector>

#include "Base/host.hpp"
#include "Base/reconstruction.hpp"
#include "Kernels/Tpc/tracking.hpp"
#include "my_kernels.hpp"

using namespace gpureco;
using namespace std::chrono_literals;

extern Reconstruction rec;
extern Settings settings;
extern tpc::Tracking& tracking;
extern std::vector<tpc::Cluster> clusters;
extern tpc::Tracks tracks;
extern Buffer<float> hits;
extern Buffer<u32> bins;
extern std::vector<float> host_hits;
extern Deadline deadline;
extern std::stop_token stop_token;

// The kernels that chains.md launches and does not show.
namespace kernels {
using gpureco::detail::In, gpureco::detail::Out, gpureco::detail::Permanent, gpureco::detail::Value;
template <class... Parameter>
using Kernel = gpureco::detail::KernelTag<module, 0, gpureco::detail::Named<"any", Parameter>...>;
using calibrate = Kernel<Permanent<float>, Value<u32>, In<u32>, In<u16>, Out<float>, Out<u32>>;
using find_showers = Kernel<In<float>, In<u32>, Value<Capacity>, Out<float>, Out<u32>>;
using spread_labels = Kernel<Out<u32>, Out<u32>>;
}  // namespace kernels

template <class... Anything>
void use(const Anything&...) {}
