#include "Backends/Cpu/cpu_device.hpp"

#include <fmt/core.h>
#include <sys/mman.h>

#include <algorithm>
#include <cstring>

#include "Backends/Cpu/host_facts.hpp"
#include "Backends/Cpu/parallel_loop.hpp"
#include "Base/detail/util/shortage.hpp"
#include "Base/detail/util/text.hpp"
#include "Base/error.hpp"

namespace gpureco::cpu {
namespace {

class MemoryRange : public backend::Memory {
 public:
  explicit MemoryRange(std::span<std::byte> bytes) : bytes_(bytes) {}

  std::unique_ptr<Memory> part(std::size_t offset, std::size_t bytes) override {
    return std::make_unique<MemoryRange>(range(offset, bytes));
  }
  std::byte* host_address() override { return bytes_.data(); }

  [[nodiscard]] std::span<std::byte> range(std::size_t offset, std::size_t bytes) const {
    if (offset <= bytes_.size() && bytes <= bytes_.size() - offset)
      return bytes_.subspan(offset, bytes);
    throw Error(ErrorKind::device,
                fmt::format("{} bytes at offset {} lie outside a memory of {} bytes", bytes, offset,
                            bytes_.size()));
  }

 protected:
  std::span<std::byte> bytes_;
};

/// Pages of its own, which cost nothing until they are touched, and go back to the system at once.
class MappedMemory : public MemoryRange {
 public:
  explicit MappedMemory(std::size_t bytes) : MemoryRange({map(bytes), bytes}) {}
  MappedMemory(const MappedMemory&) = delete;
  MappedMemory& operator=(const MappedMemory&) = delete;
  ~MappedMemory() override { munmap(bytes_.data(), bytes_.size()); }

 private:
  static std::byte* map(std::size_t bytes) {
    void* pages = mmap(nullptr, bytes, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    if (pages == MAP_FAILED)
      throw detail::no_memory_for("an arena of " + detail::format_bytes(bytes));
    madvise(pages, bytes, MADV_HUGEPAGE);  // Only a hint: fewer faults and fewer TLB misses.
    return static_cast<std::byte*>(pages);
  }
};

std::span<std::byte> range_of(backend::Memory& memory, std::size_t offset, std::size_t bytes) {
  return static_cast<MemoryRange&>(memory).range(offset, bytes);
}

u8* address_of(backend::Memory& memory) { return reinterpret_cast<u8*>(memory.host_address()); }

struct NativeProgram : backend::Program {
  explicit NativeProgram(const detail::CpuEntry* table) : entries(table) {}
  [[nodiscard]] std::string_view origin() const override { return "native"; }
  [[nodiscard]] u32 max_group_size(u32 /*kernel*/) const override { return 1; }
  const detail::CpuEntry* entries;
};

void fill_with(std::span<std::byte> target, std::span<const std::byte> pattern) {
  if (std::ranges::count(pattern, pattern.front()) == std::ssize(pattern)) {
    std::memset(target.data(), std::to_integer<int>(pattern.front()), target.size());
    return;
  }
  constexpr std::size_t cached_bytes = 16 << 10;
  std::ranges::copy(pattern, target.begin());
  for (std::size_t done = pattern.size(); done < target.size();) {
    const std::size_t more = std::min({done, target.size() - done, cached_bytes});
    std::memcpy(target.data() + done, target.data(), more);
    done += more;
  }
}

class InlineQueue : public backend::Queue {
 public:
  explicit InlineQueue(Cores& cores) : is_alone_(cores.threads() == 1), loop_(cores) {}

  void write(backend::Memory& to, std::size_t offset, std::span<const std::byte> from) override {
    transfer(from, range_of(to, offset, from.size()));
  }
  void read(backend::Memory& from, std::size_t offset, std::span<std::byte> to) override {
    transfer(range_of(from, offset, to.size()), to);
  }
  void copy(backend::Memory& from, std::size_t from_offset, backend::Memory& to,
            std::size_t to_offset, std::size_t bytes) override {
    transfer(range_of(from, from_offset, bytes), range_of(to, to_offset, bytes));
  }

  void fill(backend::Memory& to, std::size_t offset, std::size_t bytes,
            std::span<const std::byte> pattern) override {
    const std::span<std::byte> target = range_of(to, offset, bytes);
    in_pieces(bytes, [&](std::size_t first, std::size_t count) {
      fill_with(target.subspan(first, count), pattern);
    });
  }

  void launch(const backend::Launch& launch) override {
    const auto entry = static_cast<NativeProgram&>(launch.program).entries[launch.kernel];
    const detail::CpuCall call{address_of(launch.slot), address_of(launch.permanent),
                               address_of(launch.constants), launch.argument_block.data(),
                               launch.shape.groups};
    loop_.run(call.groups, [entry, &call](u32 first, u32 end) {
      for (u32 group = first; group < end; ++group) entry(call, group);
    });
  }

  // Every command has ended by the time its call returns.
  void flush() override {}
  void wait(std::size_t /*count*/, std::chrono::microseconds /*patience*/) override {}
  backend::CommandState retire() override { return {backend::CommandState::done, std::nullopt}; }

 private:
  /// A large transfer is shared out too, or it would be the serial part of an event.
  template <class Piece>
  void in_pieces(std::size_t bytes, Piece piece) {
    constexpr std::size_t piece_bytes = 128 << 10;
    constexpr std::size_t fewest_pieces = 4;
    if (is_alone_ || bytes < fewest_pieces * piece_bytes) return piece(0, bytes);
    loop_.run(static_cast<u32>((bytes - 1) / piece_bytes + 1), [&piece, bytes](u32 first, u32 end) {
      piece(first * piece_bytes, std::min(end * piece_bytes, bytes) - first * piece_bytes);
    });
  }

  void transfer(std::span<const std::byte> from, std::span<std::byte> to) {
    in_pieces(from.size(), [&](std::size_t first, std::size_t count) {
      std::memcpy(to.data() + first, from.data() + first, count);
    });
  }

  const bool is_alone_;
  ParallelLoop loop_;
};

class HostDevice : public backend::Device {
 public:
  HostDevice(std::vector<std::string> instruction_sets, unsigned threads)
      : instruction_sets_(std::move(instruction_sets)), cores_(threads) {}

  [[nodiscard]] backend::DeviceLimits limits() const override {
    return {physical_memory(), physical_memory(), cache_line, true};
  }
  std::unique_ptr<backend::Memory> allocate(std::size_t bytes) override {
    return std::make_unique<MappedMemory>(bytes);
  }
  std::unique_ptr<backend::Program> load(const Module& module, ShapeStyle style,
                                         std::span<const u32> /*group_sizes*/) override {
    const auto wanted =
        style == ShapeStyle::gpu ? std::vector<std::string>{"scalar"} : instruction_sets_;
    for (auto name = wanted.rbegin(); name != wanted.rend(); ++name) {
      const auto code = std::ranges::find(module.cpu, *name, &detail::CpuCode::instruction_set);
      if (code != module.cpu.end()) return std::make_unique<NativeProgram>(code->entries);
    }
    throw Error(
        ErrorKind::build,
        fmt::format("the module {} was built without the instruction set {}; choose another "
                    "with cpu.instruction_set, or configure and build it again",
                    module.name, wanted.back()));
  }
  std::unique_ptr<backend::Queue> make_queue(bool /*timed*/) override {
    return std::make_unique<InlineQueue>(cores_);
  }
  void cancel() noexcept override { cores_.cancel(); }

 private:
  const std::vector<std::string> instruction_sets_;
  Cores cores_;
};

}  // namespace

std::unique_ptr<backend::Device> make_device(std::vector<std::string> instruction_sets,
                                             unsigned threads) {
  return std::make_unique<HostDevice>(std::move(instruction_sets), threads);
}

}  // namespace gpureco::cpu
