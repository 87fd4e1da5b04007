// The instructions that only compute, as the PTX ISA defines them.
#include <algorithm>
#include <climits>
#include <cmath>
#include <functional>
#include <limits>
#include <utility>

#include "test/Backends/Cuda/ptx/instructions.hpp"

namespace gpureco::test::ptx {
namespace {

__extension__ using Huge = __int128;

template <class T>
constexpr u32 bits_in = sizeof(T) * CHAR_BIT;

constexpr u64 low_bits(u32 count) { return count >= 64 ? ~u64{0} : (u64{1} << count) - 1; }

/// Makes an instruction of a function without state, which takes these types.
template <class... Source, class Compute>
Handler of(Compute /*compute*/) {
  return [](Thread& thread, const Instruction& instruction) {
    [&]<std::size_t... Index>(std::index_sequence<Index...>) {
      thread.set(instruction.operands[0],
                 Compute{}(thread.get<Source>(instruction.operands[Index + 1])...));
    }
    (std::index_sequence_for<Source...>{});
  };
}

// Of these the low bits are the same for every type, and a reader takes only those.
void add_wrapping(InstructionSet& set, const std::string& type) {
  set["mov" + type] = of<u64>([](u64 a) { return a; });
  set["selp" + type] = of<u64, u64, bool>([](u64 a, u64 b, bool p) { return p ? a : b; });
  if (type == ".f32") return;
  set["add" + type] = of<u64, u64>(std::plus());
  set["sub" + type] = of<u64, u64>(std::minus());
  set["neg" + type] = of<u64>(std::negate());
  set["mul.lo" + type] = of<u64, u64>(std::multiplies());
  set["mad.lo" + type] = of<u64, u64, u64>([](u64 a, u64 b, u64 c) { return a * b + c; });
  set["and" + type] = of<u64, u64>(std::bit_and());
  set["or" + type] = of<u64, u64>(std::bit_or());
  set["xor" + type] = of<u64, u64>(std::bit_xor());
  set["not" + type] = of<u64>(std::bit_not());
  set["shl" + type] = of<u64, u32>([](u64 a, u32 by) { return by < 64 ? a << by : 0; });
  set["bfi" + type] = of<u64, u64, u8, u8>([](u64 field, u64 into, u8 place, u8 length) {
    if (place >= 64) return into;
    const u64 mask = low_bits(length) << place;
    return (into & ~mask) | (field << place & mask);
  });
}

template <class T>
void add_comparisons(InstructionSet& set, const std::string& type) {
  set["setp.eq" + type] = of<T, T>(std::equal_to());
  set["setp.ne" + type] = of<T, T>([](T a, T b) { return a < b || a > b; });
  set["setp.lt" + type] = set["setp.lo" + type] = of<T, T>(std::less());
  set["setp.le" + type] = set["setp.ls" + type] = of<T, T>(std::less_equal());
  set["setp.gt" + type] = set["setp.hi" + type] = of<T, T>(std::greater());
  set["setp.ge" + type] = set["setp.hs" + type] = of<T, T>(std::greater_equal());
}

template <class T>
void add_integer(InstructionSet& set, const std::string& type) {
  using Bits = std::make_unsigned_t<T>;
  add_comparisons<T>(set, type);
  set["min" + type] = of<T, T>([](T a, T b) { return std::min(a, b); });
  set["max" + type] = of<T, T>([](T a, T b) { return std::max(a, b); });
  set["abs" + type] = of<T>([](Huge a) { return a < 0 ? -a : a; });
  // A division by zero gives some value, and no fault.
  set["div" + type] = of<T, T>([](Huge a, Huge b) { return b == 0 ? -1 : a / b; });
  set["rem" + type] = of<T, T>([](Huge a, Huge b) { return b == 0 ? -1 : a % b; });
  set["mul.wide" + type] = of<T, T>([](u64 a, u64 b) { return a * b; });
  set["mad.wide" + type] = of<T, T, u64>([](u64 a, u64 b, u64 c) { return a * b + c; });
  set["mul.hi" + type] = of<T, T>([](Huge a, Huge b) {
    Huge product = 0;
    __builtin_mul_overflow(a, b, &product);
    return product >> bits_in<T>;
  });
  set["shr" + type] = of<T, u32>([](Huge a, u32 by) { return a >> std::min(by, bits_in<T>); });
  set["popc" + type] = of<Bits>([](Bits a) { return std::popcount(a); });
  set["clz" + type] = of<Bits>([](Bits a) { return std::countl_zero(a); });
  set["bfe" + type] = of<T, u8, u8>([](Huge a, u8 place, u8 length) {
    const u32 kept = std::min<u32>(length, bits_in<T>);
    const u64 field = static_cast<u64>(a >> std::min<u32>(place, bits_in<T>)) & low_bits(kept);
    const bool is_negative = std::is_signed_v<T> && kept > 0 && (field >> (kept - 1)) != 0;
    return is_negative ? field | ~low_bits(kept) : field;
  });
}

template <class T>
T saturated(float whole) {
  using Limits = std::numeric_limits<T>;
  if (std::isnan(whole)) return sizeof(T) == sizeof(u64) ? static_cast<T>(u64{1} << 63U) : 0;
  if (whole <= static_cast<float>(Limits::min())) return Limits::min();
  return whole >= static_cast<float>(Limits::max()) ? Limits::max() : static_cast<T>(whole);
}

template <class T>
void add_conversions(InstructionSet& set, const std::string& type) {
  for_each_integer([&]<class To>(To, const std::string& to) {
    set["cvt" + to + type] = of<T>([](T a) { return static_cast<To>(a); });
  });
  set["cvt.rn.f32" + type] = of<T>([](T a) { return static_cast<float>(a); });
  set["cvt.rzi" + type + ".f32"] = of<float>([](float a) { return saturated<T>(std::trunc(a)); });
}

/// Of a NaN and a number it gives the number, and it takes -0 for less than 0.
float least(float a, float b) {
  return std::isnan(a) || b < a || (b == a && std::signbit(b)) ? b : a;
}

void add_floats(InstructionSet& set) {
  constexpr u32 sign = 0x80000000;
  using F = float;
  set["add.rn.f32"] = of<F, F>(std::plus());
  set["sub.rn.f32"] = of<F, F>(std::minus());
  set["mul.rn.f32"] = of<F, F>(std::multiplies());
  set["div.rn.f32"] = of<F, F>(std::divides());
  set["rcp.rn.f32"] = of<F>([](F a) { return 1 / a; });
  set["sqrt.rn.f32"] = of<F>([](F a) { return std::sqrt(a); });
  set["abs.f32"] = of<u32>([](u32 a) { return a & ~sign; });
  set["neg.f32"] = of<u32>([](u32 a) { return a ^ sign; });
  set["copysign.f32"] = of<u32, u32>([](u32 a, u32 b) { return (a & sign) | (b & ~sign); });
  set["min.f32"] = of<F, F>([](F a, F b) { return least(a, b); });
  set["max.f32"] = of<F, F>([](F a, F b) { return -least(-a, -b); });
  set["cvt.rzi.f32.f32"] = of<F>([](F a) { return std::trunc(a); });
  set["cvt.sat.f32.f32"] = of<F>([](F a) { return a > 0 ? std::min(a, 1.F) : 0.F; });
  add_comparisons<F>(set, ".f32");
  set["setp.equ.f32"] = of<F, F>([](F a, F b) { return !(a < b) && !(a > b); });
  set["setp.neu.f32"] = of<F, F>(std::not_equal_to());
  set["setp.ltu.f32"] = of<F, F>([](F a, F b) { return !(a >= b); });
  set["setp.leu.f32"] = of<F, F>([](F a, F b) { return !(a > b); });
  set["setp.gtu.f32"] = of<F, F>([](F a, F b) { return !(a <= b); });
  set["setp.geu.f32"] = of<F, F>([](F a, F b) { return !(a < b); });
  set["setp.num.f32"] = of<F, F>([](F a, F b) { return !std::isunordered(a, b); });
  set["setp.nan.f32"] = of<F, F>([](F a, F b) { return std::isunordered(a, b); });
}

u32 permute_bytes(u32 low, u32 high, u32 selectors) {
  const u64 bytes = u64{high} << 32U | low;
  u32 result = 0;
  for (u32 place = 0; place < 4; ++place) {
    const u32 selector = selectors >> (4 * place);
    const auto byte = static_cast<std::int8_t>(bytes >> (8 * (selector % 8)));
    result |= u32{static_cast<u8>((selector & 8U) != 0 ? byte >> 7 : byte)} << (8 * place);
  }
  return result;
}

/// The reader calls a `mov` with a vector "pack" or "unpack".
template <class Whole>
void add_packing(InstructionSet& set, const std::string& type) {
  set["pack" + type] = [](Thread& thread, const Instruction& instruction) {
    const u32 parts = instruction.operand_count - 1;
    const u32 width = bits_in<Whole> / parts;
    u64 whole = 0;
    for (u32 part = 0; part < parts; ++part)
      whole |= (thread.get<u64>(instruction.operands[part + 1]) & low_bits(width)) << part * width;
    thread.set(instruction.operands[0], whole);
  };
  set["unpack" + type] = [](Thread& thread, const Instruction& instruction) {
    const u32 parts = instruction.operand_count - 1;
    const u64 whole = thread.get<u64>(instruction.operands[parts]);
    for (u32 part = 0; part < parts; ++part)
      thread.set(instruction.operands[part], whole >> part * (bits_in<Whole> / parts));
  };
}

void add_bit_moves(InstructionSet& set) {
  add_packing<u32>(set, ".b32");
  add_packing<u64>(set, ".b64");
  set["prmt.b32"] = of<u32, u32, u32>([](u32 a, u32 b, u32 c) { return permute_bytes(a, b, c); });
  set["shf.l.wrap.b32"] = of<u32, u32, u32>(
      [](u64 low, u64 high, u32 by) { return (high << 32U | low) << by % 32 >> 32U; });
  set["shf.r.wrap.b32"] =
      of<u32, u32, u32>([](u64 low, u64 high, u32 by) { return (high << 32U | low) >> by % 32; });
  set["mov.pred"] = of<bool>([](bool a) { return a; });
  set["not.pred"] = of<bool>(std::logical_not());
  set["and.pred"] = of<bool, bool>(std::logical_and());
  set["or.pred"] = of<bool, bool>(std::logical_or());
  set["xor.pred"] = of<bool, bool>(std::not_equal_to());
}

}  // namespace

void add_arithmetic(InstructionSet& set) {
  for_each_integer([&]<class T>(T, const std::string& type) {
    add_conversions<T>(set, type);
    if constexpr (sizeof(T) > 1) {
      add_wrapping(set, type);
      add_integer<T>(set, type);
    }
  });
  add_wrapping(set, ".f32");
  add_floats(set);
  add_bit_moves(set);
}

}  // namespace gpureco::test::ptx
