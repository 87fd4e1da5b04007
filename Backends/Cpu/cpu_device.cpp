#include "Backends/Cpu/cpu_device.hpp"

#include <fmt/core.h>
#include <sys/mman.h>

#include <algorithm>
#include <atomic>
#include <cstring>

#include "Backends/Cpu/float_mode.hpp"
#include "Backends/Cpu/host_facts.hpp"
#include "Backends/Cpu/thread_team.hpp"
#include "Base/error.hpp"

namespace gpureco::cpu {
namespace {

constexpr std::size_t cache_line = 64;
/// A thread takes this share of its groups at a time: rarely enough to be cheap, and often enough
/// to keep the threads level and to notice a cancellation.
constexpr u32 chunks_per_thread = 64;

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
    if (pages == MAP_FAILED) {
      throw Error(ErrorKind::out_of_memory,
                  fmt::format("the host has no room for an arena of {} bytes", bytes));
    }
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

/// What the queues of a device have in common.
struct Cores {
  unsigned threads = 1;
  std::atomic<unsigned> launches = 0;  ///< Going on now.
  std::atomic<bool> is_cancelled = false;
};

/// The groups of one launch, which threads take in chunks.
struct GroupStore {
  detail::CpuEntry entry;
  detail::CpuCall call;
  u32 chunk;
  const std::atomic<bool>& is_cancelled;
  alignas(cache_line) std::atomic<u64> next = 0;

  void run_some() {
    const ExactFloatMode mode;
    while (!is_cancelled.load(std::memory_order_relaxed)) {
      const u64 first = next.fetch_add(chunk, std::memory_order_relaxed);
      if (first >= call.groups) return;
      const u64 end = std::min<u64>(first + chunk, call.groups);
      for (u64 group = first; group < end; ++group) entry(call, static_cast<u32>(group));
    }
  }
};

class InlineQueue : public backend::Queue {
 public:
  explicit InlineQueue(Cores& cores) : cores_(cores), team_(cores.threads) {}

  void write(backend::Memory& to, std::size_t offset, std::span<const std::byte> from) override {
    std::ranges::copy(from, range_of(to, offset, from.size()).begin());
  }
  void read(backend::Memory& from, std::size_t offset, std::span<std::byte> to) override {
    std::ranges::copy(range_of(from, offset, to.size()), to.begin());
  }
  void copy(backend::Memory& from, std::size_t from_offset, backend::Memory& to,
            std::size_t to_offset, std::size_t bytes) override {
    write(to, to_offset, range_of(from, from_offset, bytes));
  }

  void fill(backend::Memory& to, std::size_t offset, std::size_t bytes,
            std::span<const std::byte> pattern) override {
    const std::span<std::byte> target = range_of(to, offset, bytes);
    if (std::ranges::count(pattern, pattern.front()) == std::ssize(pattern)) {
      std::memset(target.data(), std::to_integer<int>(pattern.front()), bytes);
      return;
    }
    constexpr std::size_t cached_bytes = 16 << 10;
    std::ranges::copy(pattern, target.begin());
    for (std::size_t done = pattern.size(); done < bytes;) {
      const std::size_t more = std::min({done, bytes - done, cached_bytes});
      std::memcpy(target.data() + done, target.data(), more);
      done += more;
    }
  }

  void launch(const backend::Launch& launch) override {
    const u32 groups = launch.shape.groups;
    // Streams that run at once share the threads, and do not fight over the cores.
    const unsigned threads = std::clamp(cores_.threads / ++cores_.launches, 1U, groups);
    GroupStore store{static_cast<NativeProgram&>(launch.program).entries[launch.kernel],
                     {address_of(launch.slot), address_of(launch.permanent),
                      address_of(launch.constants), launch.argument_block.data(), groups},
                     std::max(1U, groups / (threads * chunks_per_thread)),
                     cores_.is_cancelled};
    team_.run(threads, [&store] { store.run_some(); });
    --cores_.launches;
  }

  // Every command has ended by the time its call returns.
  void flush() override {}
  void wait(std::size_t /*count*/, std::chrono::microseconds /*patience*/) override {}
  backend::CommandState retire() override { return {backend::CommandState::done, std::nullopt}; }

 private:
  Cores& cores_;
  ThreadTeam team_;
};

class HostDevice : public backend::Device {
 public:
  HostDevice(std::vector<std::string> instruction_sets, unsigned threads)
      : instruction_sets_(std::move(instruction_sets)), cores_{threads} {}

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
                    "with cpu.instruction_set",
                    module.name, wanted.back()));
  }
  std::unique_ptr<backend::Queue> make_queue(bool /*timed*/) override {
    return std::make_unique<InlineQueue>(cores_);
  }
  void cancel() noexcept override { cores_.is_cancelled = true; }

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
