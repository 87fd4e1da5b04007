// How the CPU backend calls a kernel. Code built for one instruction set includes this, so it holds
// no function that the linker could hand to another.
#pragma once

#include <type_traits>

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

/// Whether a body's parameter loses no bit of the table's value. It may read the sign otherwise,
/// and a bool may stand for "not 0".
template <class Value, class Parameter>
constexpr bool keeps_every_bit =
    std::is_same_v<Parameter, bool> ||
    (std::is_integral_v<Value> == std::is_integral_v<Parameter>  // NOLINT(misc-redundant-*)
         ? sizeof(Parameter) >= sizeof(Value)
         : std::is_integral_v<Value> && sizeof(Parameter) > sizeof(Value));

/// A number on its way to a body. It shows `Check` the type of the parameter that it becomes.
/// `Check` is local to one instruction set's code, so this is too.
template <class Value, class Check>
struct CheckedNumber {
  Value value;
  template <class Parameter>
    requires std::is_arithmetic_v<Parameter>
  operator Parameter() const {  // NOLINT(google-explicit-constructor)
    Check{}(Parameter{});
    return static_cast<Parameter>(value);
  }
};

template <class Value, class Check>
auto checked(Value value, Check /*check*/) {
  return std::conditional_t<std::is_arithmetic_v<Value>, CheckedNumber<Value, Check>, Value>{value};
}

}  // namespace gpureco::detail
