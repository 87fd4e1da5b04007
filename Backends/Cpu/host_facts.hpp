// What the backend needs to know of this machine.
#pragma once

#include <cstddef>
#include <string>

namespace gpureco::cpu {

/// Those that this process may run on.
unsigned usable_cores();
std::size_t physical_memory();
std::string processor_name();

}  // namespace gpureco::cpu
