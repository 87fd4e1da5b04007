// How the CPU backend calls a kernel. Code built for one instruction set includes this, so it holds
// no function that the linker could hand to another.
#pragma once

#include "Base/kernel/types.h"

namespace gpureco::detail {

struct CpuCall {
  u8* slot;
  const u8* permanent;
  const u8* constants;
  const void* argument_block;  ///< A LaunchHeader, then eight bytes for each argument.
  u32 groups;
};

/// Runs one group of a launch, as one thread.
using CpuEntry = void (*)(const CpuCall& call, u32 group);

}  // namespace gpureco::detail
