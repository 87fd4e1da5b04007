// The settings of the OpenCL backend. They are known without loading it.
#pragma once

#include "Base/settings.hpp"

namespace gpureco::opencl::setting {

inline constexpr Setting platform{
    .key = "opencl.platform",
    .help = "Use only this platform, by its number or a part of its name. Empty allows all",
    .option = "platform"};
inline constexpr Setting program{
    .key = "opencl.program",
    .type = SettingType::choice,
    .preset = "auto",
    .help = "What the device builds. auto takes SPIR-V where that works, and else source",
    .choices = "auto|spirv|source",
    .option = "program"};
inline constexpr Setting build_flags{
    .key = "opencl.build_flags",
    .help = "Options for the device's compiler, in place of those that keep the bits exact"};
inline constexpr Setting lanes{
    .key = "opencl.lanes",
    .type = SettingType::choice,
    .preset = "auto",
    .help = "Lane width in the CPU shape. auto takes the device's native vector width",
    .choices = "auto|1|4|8|16"};
inline constexpr Setting cache{.key = "opencl.cache",
                               .type = SettingType::flag,
                               .preset = "true",
                               .help = "Keep built programs for later runs"};
inline constexpr Setting cache_folder{
    .key = "opencl.cache_folder",
    .help = "Where to keep them. Empty takes $XDG_CACHE_HOME/gpureco or ~/.cache/gpureco"};

inline constexpr Setting table[] = {platform, program, build_flags, lanes, cache, cache_folder};

}  // namespace gpureco::opencl::setting
