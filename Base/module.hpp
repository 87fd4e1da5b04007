// A module: one kernel table with its code for every backend. `gpureco_add_kernels` builds one.
#pragma once

#include <cstddef>
#include <span>
#include <string_view>
#include <type_traits>

#include "Base/kernel/cpu_entry.hpp"
#include "Base/kernel/types.h"

namespace gpureco {
namespace detail {

constexpr std::size_t max_kernel_arguments = 16;

/// What one item of a launch costs, which decides how many of them a group gets.
enum class Load { light, heavy, tiles };

struct KernelInfo {
  std::string_view name;  ///< A device's entry point is "gr_" and this.
  Load load;
  u32 group_size;  ///< Preferred, in the GPU shape.
  u32 argument_count;
};

struct CpuCode {
  std::string_view instruction_set;  ///< "scalar", "baseline", "avx2" or "avx512".
  const CpuEntry* entries;           ///< In the table's order.
};

struct SpirvCode {
  u32 lanes;
  std::span<const u32> words;
};

}  // namespace detail

/// Opaque to users: pass it to `Reconstruction::load`.
struct Module {
  std::string_view name;
  std::span<const detail::KernelInfo> kernels;
  std::span<const std::string_view> error_messages;  ///< By code.
  std::span<const detail::CpuCode> cpu;
  std::string_view source;                   ///< OpenCL C; build with -DGR_LANES=n.
  std::span<const detail::SpirvCode> spirv;  ///< Empty if the tools were missing.
  std::string_view ptx{};                    ///< One lane. If it is empty, the next says why.
  std::string_view why_no_ptx{};
};

namespace detail {

// The kinds of parameter that a table declares.
template <class T>
struct In {};
template <class T>
struct Out {};
template <class T>
struct Permanent {};
template <class T>
struct Const {};
template <class T>
struct Value {
  static_assert(sizeof(T) <= sizeof(u64) && std::is_trivially_copyable_v<T>,
                "a GR_VALUE is plain data of at most eight bytes; use GR_CONST for more");
};

/// Text as a template's argument, which a compiler's message then shows.
template <std::size_t Size>
struct Name {
  constexpr Name(const char (&given)[Size]) {  // NOLINT(google-explicit-constructor)
    for (std::size_t i = 0; i < Size; ++i) text[i] = given[i];
  }
  char text[Size]{};
};

template <Name Given, class Kind>
struct Named : Kind {
  static constexpr std::string_view name = Given.text;
};

template <class... Parameter>
struct ParameterList {};

template <const Module& (*ModuleOf)(), auto Index, class... Parameter>
struct KernelTag {
  static_assert(sizeof...(Parameter) <= max_kernel_arguments);
  using Parameters = ParameterList<Parameter...>;
  static constexpr u32 index = static_cast<u32>(Index);
  static constexpr u32 argument_count = sizeof...(Parameter);
  static const Module& module() { return ModuleOf(); }
};

}  // namespace detail
}  // namespace gpureco
