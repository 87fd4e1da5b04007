#include "Backends/OpenCL/build_plan.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <functional>

#include "Base/error.hpp"

namespace gpureco::opencl {
namespace {

constexpr std::string_view exact_division = "-cl-fp32-correctly-rounded-divide-sqrt";

std::string compiler_flags(const DeviceFacts& facts, const BuildWishes& wishes) {
  if (!wishes.flags.empty()) return wishes.flags;
  // Oclgrind cannot run some of the intrinsics that optimising and inlining bring in.
  if (facts.platform == "Oclgrind") return "-cl-opt-disable -Dalways_inline=unused";
  return std::string(facts.divides_exactly ? exact_division : "");
}

/// As a device lists it. The second word of a module holds the version as 0x00MMmm00.
std::string spirv_version(std::span<const u32> words) {
  return fmt::format("SPIR-V_{}.{}", (words[1] >> 16U) & 0xffU, (words[1] >> 8U) & 0xffU);
}

bool has_word(std::string_view text, std::string_view word) {
  return fmt::format(" {} ", text).find(fmt::format(" {} ", word)) != std::string::npos;
}

std::span<const u32> spirv_of(const Module& module, u32 lanes) {
  const auto found = std::ranges::find(module.spirv, lanes, &detail::SpirvCode::lanes);
  return found == module.spirv.end() ? std::span<const u32>() : found->words;
}

std::string why_no_spirv(std::span<const u32> words, const DeviceFacts& facts) {
  if (words.empty()) return "it was built without clang, llvm-spirv and spirv-val";
  if (has_word(facts.il_versions, spirv_version(words))) return {};
  return fmt::format("it is {}, and {} takes '{}'", spirv_version(words), facts.name,
                     facts.il_versions);
}

}  // namespace

u32 lane_width(const DeviceFacts& facts, ShapeStyle style, u32 wanted) {
  if (style == ShapeStyle::gpu) return 1;
  if (wanted != 0) return wanted;
  for (const u32 lanes : {16U, 8U, 4U}) {
    if (facts.vector_width >= lanes) return lanes;
  }
  return 1;
}

std::vector<Recipe> plan_build(const Module& module, const DeviceFacts& facts, ShapeStyle style,
                               const BuildWishes& wishes) {
  const u32 lanes = lane_width(facts, style, wishes.lanes);
  const std::string flags = compiler_flags(facts, wishes);
  const auto words = spirv_of(module, lanes);
  const std::string obstacle = why_no_spirv(words, facts);
  if (wishes.program == "spirv" && !obstacle.empty()) {
    throw Error(ErrorKind::build,
                fmt::format("cannot load the module {} as SPIR-V: {}. Set opencl.program to auto",
                            module.name, obstacle));
  }
  std::vector<Recipe> recipes;
  if (wishes.program != "source" && obstacle.empty()) {
    recipes.push_back(
        {true, {reinterpret_cast<const char*>(words.data()), words.size_bytes()}, flags});
  }
  if (wishes.program != "spirv") {
    // Without -w, PoCL prints the number of warnings on the host's standard error.
    recipes.push_back(
        {false, module.source, fmt::format("-cl-std=CL1.2 -w -DGR_LANES={} {}", lanes, flags)});
  }
  return recipes;
}

std::string why_inexact(const DeviceFacts& facts, const BuildWishes& wishes) {
  if (!facts.divides_exactly) return "it does not promise exact division and square roots";
  if (!facts.keeps_denormals) return "it flushes denormals to zero";
  if (wishes.flags.empty()) return {};
  for (const char* flag :
       {"-cl-fast-relaxed-math", "-cl-unsafe-math-optimizations", "-cl-finite-math-only",
        "-cl-no-signed-zeros", "-cl-mad-enable", "-cl-denorms-are-zero"}) {
    if (has_word(wishes.flags, flag)) return fmt::format("opencl.build_flags has {}", flag);
  }
  if (has_word(wishes.flags, exact_division)) return {};
  return fmt::format("opencl.build_flags lacks {}", exact_division);
}

std::string cache_key(const Recipe& recipe, const DeviceFacts& facts) {
  return fmt::format("{}\n{}\n{}\n{}\n{}\n{} {} {:016x}\n", facts.platform, facts.name,
                     facts.version, facts.driver_version, recipe.flags, recipe.origin(),
                     recipe.code.size(), std::hash<std::string_view>{}(recipe.code));
}

}  // namespace gpureco::opencl
