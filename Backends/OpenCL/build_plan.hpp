// Which code a device gets, and with which options: pure functions.
#pragma once

#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "Backends/OpenCL/device_facts.hpp"

namespace gpureco::opencl {

/// The settings that decide a build.
struct BuildWishes {
  std::string program = "auto";
  std::string flags;  ///< Empty takes the exact ones.
  u32 lanes = 0;      ///< 0 goes by the device.
};

struct Recipe {
  bool is_spirv = false;
  std::string_view code;  ///< OpenCL C, or the bytes of SPIR-V.
  std::string flags;

  [[nodiscard]] std::string_view origin() const { return is_spirv ? "spirv" : "source"; }
};

u32 lane_width(const DeviceFacts& facts, ShapeStyle style, u32 wanted);

/// What to try, in order; never empty. Throws if SPIR-V is asked for and cannot be had.
std::vector<Recipe> plan_build(const Module& module, const DeviceFacts& facts, ShapeStyle style,
                               const BuildWishes& wishes);

/// Why the results may differ in their last bits from other devices'; empty if they do not.
std::string why_inexact(const DeviceFacts& facts, const BuildWishes& wishes);

/// All that a built program depends on.
std::string cache_key(const Recipe& recipe, const DeviceFacts& facts);

}  // namespace gpureco::opencl
