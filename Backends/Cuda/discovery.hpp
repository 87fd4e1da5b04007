// Asks the driver for its cards.
#pragma once

#include <vector>

#include "Backends/Cuda/api.hpp"
#include "Base/backend.hpp"

namespace gpureco::cuda {

struct Card {
  DeviceInfo info;
  CUdevice handle = 0;
  std::size_t memory_bytes = 0;
  int driver_version = 0;  ///< As 12040 for CUDA 12.4.
};

/// A card that fails hides no other. If the driver cannot start, it throws and says why.
std::vector<Card> discover_cards();

}  // namespace gpureco::cuda
