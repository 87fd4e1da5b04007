// The host's processor as a device.
#pragma once

#include <memory>
#include <string>

#include "Base/backend.hpp"

namespace gpureco::cpu {

/// One launch is spread over `threads` at most. Its queues run on the threads of Base's streams.
std::unique_ptr<backend::Device> make_device(std::string instruction_set_name, unsigned threads);

}  // namespace gpureco::cpu
