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
extern Buffer<float> hits;
extern Buffer<u32> bins;
extern std::vector<float> host_hits;
extern Deadline deadline;
extern std::stop_token stop_token;

template <class... Anything>
void use(const Anything&...) {}
