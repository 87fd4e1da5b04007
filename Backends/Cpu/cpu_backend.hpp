// The CPU backend: the kernels as native code, on threads and vector instructions chosen at run
// time.
#pragma once

#include "Base/registry.hpp"

namespace gpureco::cpu {

inline constexpr Setting instruction_set{
    .key = "cpu.instruction_set",
    .type = SettingType::choice,
    .preset = "auto",
    .help = "Vector instructions of the CPU backend. auto takes the widest that this processor has",
    .choices = "auto|scalar|baseline|avx2|avx512"};

BackendEntry backend_entry();

/// Those that this processor runs, the widest last.
std::vector<std::string> supported_instruction_sets();

}  // namespace gpureco::cpu
