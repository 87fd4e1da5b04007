// The host's processor as a device.
#pragma once

#include <memory>
#include <string>
#include <vector>

#include "Base/backend.hpp"

namespace gpureco::cpu {

/// A module runs in the last of `instruction_sets` that it was built for.
/// One launch is spread over `threads` at most. Its queues run on the threads of Base's streams.
std::unique_ptr<backend::Device> make_device(std::vector<std::string> instruction_sets,
                                             unsigned threads);

}  // namespace gpureco::cpu
