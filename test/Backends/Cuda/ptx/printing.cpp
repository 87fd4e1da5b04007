// printf, which is the only function that a kernel calls, and its only use of doubles.
#include <cstdio>
#include <cstring>

#include "test/Backends/Cuda/ptx/instructions.hpp"

namespace gpureco::test::ptx {
namespace {

/// Takes the next value at `address` that is aligned to its size.
template <class T>
T take(const Thread& thread, u64& address) {
  address = (address + sizeof(T) - 1) / sizeof(T) * sizeof(T);
  const std::span<std::byte> bytes = bytes_at(*thread.windows, address, sizeof(T));
  if (bytes.empty()) throw Stop{Fault::illegal_address};
  address += sizeof(T);
  T value;
  std::memcpy(&value, bytes.data(), sizeof value);
  return value;
}

template <class T>
std::string formatted(const std::string& conversion, T value) {
  std::array<char, 256> text{};
  std::snprintf(text.data(), text.size(), conversion.c_str(), value);
  return text.data();
}

/// `conversion` is as "%5.2f".
std::string convert(const std::string& conversion, const Thread& thread, u64& values) {
  if (conversion == "%%") return "%";
  if (std::strchr("feg", conversion.back()) != nullptr)
    return formatted(conversion, take<double>(thread, values));
  if (conversion.find('l') != std::string::npos)
    return formatted(conversion, take<u64>(thread, values));
  return formatted(conversion, take<u32>(thread, values));
}

void print(Thread& thread, const Instruction& call) {
  const auto argument = [&](u32 index) {
    u64 address = base_of(local) + thread.get<u64>(call.operands.at(index));
    return take<u64>(thread, address);
  };
  u64 format = argument(0);
  u64 values = argument(1);
  std::string conversion;
  while (const char letter = take<char>(thread, format)) {
    (letter == '%' || !conversion.empty() ? conversion : *thread.printed) += letter;
    if (conversion.size() < 2 || std::strchr("%diuxXfeg", letter) == nullptr) continue;
    *thread.printed += convert(conversion, thread, values);
    conversion.clear();
  }
}

}  // namespace

void add_printing(InstructionSet& set) {
  set["call vprintf"] = print;
  set["st.f64"] = set["st.u64"];
  set["cvt.f64.f32"] = [](Thread& thread, const Instruction& instruction) {
    const double wide = thread.get<float>(instruction.operands[1]);
    thread.set(instruction.operands[0], std::bit_cast<u64>(wide));
  };
}

}  // namespace gpureco::test::ptx
