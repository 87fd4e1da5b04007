// A backend as a user would register it. It poses as a GPU with memory of its own, and runs the CPU
// backend's code. Its commands move only after a flush, and a script makes it stall and fail.
#pragma once

#include <atomic>
#include <deque>
#include <functional>
#include <limits>
#include <thread>

#include "Base/error.hpp"
#include "Base/registry.hpp"

namespace gpureco::test::deferred {

struct Script {
  static constexpr std::size_t never = std::numeric_limits<std::size_t>::max();

  std::atomic<bool> is_frozen = false;    ///< Commands begin, and none ends.
  std::atomic<bool> is_blocked = false;   ///< A launch does not return.
  std::atomic<bool> is_building = false;  ///< A build does not return.
  std::atomic<bool> is_pinning = false;   ///< An allocation of pinned memory does not return.
  std::atomic<bool> fails_launches = false;
  std::atomic<bool> fails_builds = false;
  std::atomic<bool> spoils_reads = false;  ///< One bit is wrong in each download of some length.
  std::atomic<int> skipped_launch = -1;    ///< By the count of `launches`. It reports success.
  std::atomic<std::size_t> failing_call = never;
  std::size_t free_memory = never;
  bool has_profiling = true;
  std::vector<std::string> gpus{"Paper GPU"};  ///< The fastest first.
  std::size_t busy_gpus = 0;                   ///< This many, from the first, cannot be opened.
  std::size_t wrong_gpus = 0;  ///< So many set `spoils_reads` when they open, and others clear it.
  std::string cache_folder;
  /// One for each GPU, so that they misbehave apart. Without them, all follow this script.
  std::vector<std::shared_ptr<Script>> of_gpus;

  std::atomic<std::size_t> calls = 0;
  std::atomic<int> launches = 0;
  std::atomic<int> builds = 0;
  std::atomic<int> objects = 0;  ///< Alive now.

  void count_call() {
    if (calls++ == failing_call) throw Error(ErrorKind::device, "a scripted failure");
  }
};
using SharedScript = std::shared_ptr<Script>;

constexpr std::size_t max_allocation = 256 << 20;
constexpr std::size_t max_constant_bytes = 64 << 10;
/// What profiling says of every command.
constexpr std::chrono::nanoseconds command_time{7};

inline void pause_while(const std::atomic<bool>& condition) {
  while (condition) std::this_thread::sleep_for(std::chrono::milliseconds(1));
}

/// One of the CPU backend's objects, counted.
template <class Interface>
class Wrapper : public Interface {
 public:
  Wrapper(SharedScript counted_by, std::unique_ptr<Interface> wrapped)
      : script(std::move(counted_by)), inner(std::move(wrapped)) {
    script->count_call();
    ++script->objects;
  }
  ~Wrapper() override { --script->objects; }

  static Interface& inside(Interface& outer) { return *static_cast<Wrapper&>(outer).inner; }

 protected:
  const SharedScript script;
  const std::unique_ptr<Interface> inner;
};

struct Memory : Wrapper<backend::Memory> {
  using Wrapper::Wrapper;
  std::unique_ptr<backend::Memory> part(std::size_t offset, std::size_t bytes) override {
    return std::make_unique<Memory>(script, inner->part(offset, bytes));
  }
};

struct Program : Wrapper<backend::Program> {
  using Wrapper::Wrapper;
  [[nodiscard]] std::string_view origin() const override { return "native"; }
  [[nodiscard]] u32 max_group_size(u32 /*kernel*/) const override { return 1; }
};

class Queue : public Wrapper<backend::Queue> {
 public:
  using Wrapper::Wrapper;
  using Bytes = std::span<const std::byte>;

  void write(backend::Memory& to, std::size_t offset, Bytes from) override {
    defer([=, this, &to] { inner->write(Memory::inside(to), offset, from); });
  }
  void read(backend::Memory& from, std::size_t offset, std::span<std::byte> to) override {
    defer([=, this, &from] {
      inner->read(Memory::inside(from), offset, to);
      if (script->spoils_reads && offset != 0 && to.size() > sizeof(u64)) to[0] ^= std::byte{1};
    });
  }
  void copy(backend::Memory& from, std::size_t from_offset, backend::Memory& to,
            std::size_t to_offset, std::size_t bytes) override {
    defer([=, this, &from, &to] {
      inner->copy(Memory::inside(from), from_offset, Memory::inside(to), to_offset, bytes);
    });
  }
  void fill(backend::Memory& to, std::size_t offset, std::size_t bytes, Bytes pattern) override {
    defer([=, this, &to, kept = std::vector(pattern.begin(), pattern.end())] {
      inner->fill(Memory::inside(to), offset, bytes, kept);
    });
  }
  void launch(const backend::Launch& asked) override {
    pause_while(script->is_blocked);
    const Bytes block = asked.argument_block;
    defer([this, asked, kept = std::vector(block.begin(), block.end())] {
      if (script->fails_launches) throw Error(ErrorKind::device, "a scripted failure");
      if (script->launches++ == script->skipped_launch) return;
      inner->launch({Program::inside(asked.program), asked.kernel, asked.shape,
                     Memory::inside(asked.slot), Memory::inside(asked.permanent),
                     Memory::inside(asked.constants), kept});
    });
  }

  void flush() override {
    script->count_call();
    flushed_ = commands_.size();
  }
  void wait(std::size_t /*count*/, std::chrono::microseconds patience) override {
    if (script->is_frozen) std::this_thread::sleep_for(patience);
  }
  backend::CommandState retire() override {
    if (flushed_ == 0) return {};
    if (script->is_frozen) return {backend::CommandState::running, {}};
    const std::function<void()> command = std::move(commands_.front());
    commands_.pop_front();
    --flushed_;
    script->count_call();
    command();
    if (!script->has_profiling) return {backend::CommandState::done, {}};
    const u64 start = std::exchange(clock_, clock_ + command_time.count());
    return {backend::CommandState::done, {{start, clock_}}};
  }

 private:
  void defer(std::function<void()> command) {
    script->count_call();
    commands_.push_back(std::move(command));
  }

  std::deque<std::function<void()>> commands_;
  std::size_t flushed_ = 0;
  u64 clock_ = 1;
};

struct Device : Wrapper<backend::Device> {
  using Wrapper::Wrapper;
  [[nodiscard]] backend::DeviceLimits limits() const override {
    return {max_allocation, max_constant_bytes, 256};
  }
  std::unique_ptr<backend::Memory> allocate(std::size_t bytes) override {
    if (bytes > script->free_memory) throw Error(ErrorKind::out_of_memory, "the GPU is full");
    return std::make_unique<Memory>(script, inner->allocate(bytes));
  }
  std::unique_ptr<backend::PinnedMemory> allocate_pinned(std::size_t /*bytes*/) override {
    pause_while(script->is_pinning);
    return nullptr;
  }
  std::unique_ptr<backend::Program> load(const Module& module, ShapeStyle style,
                                         std::span<const u32> group_sizes) override {
    ++script->builds;
    if (script->fails_builds) throw Error(ErrorKind::build, "a scripted build failure");
    pause_while(script->is_building);
    return std::make_unique<Program>(script, inner->load(module, style, group_sizes));
  }
  std::unique_ptr<backend::Queue> make_queue(bool timed) override {
    return std::make_unique<Queue>(script, inner->make_queue(timed));
  }
};

struct Backend : Wrapper<backend::Backend> {
  using Wrapper::Wrapper;
  std::vector<DeviceInfo> devices(const Settings& /*settings*/, const Logger& /*log*/) override {
    std::vector<DeviceInfo> gpus;
    for (const std::string& name : script->gpus) {
      const double speed = 1 / static_cast<double>(gpus.size() + 1);
      gpus.push_back({"", std::to_string(gpus.size()), name, DeviceKind::gpu, speed, {}, ""});
      gpus.back().cache_folder = script->cache_folder;
    }
    return gpus;
  }
  std::unique_ptr<backend::Device> open(const DeviceInfo& device, const Settings& settings,
                                        const Logger& log) override {
    if (std::stoul(device.id) < script->busy_gpus) throw Error(ErrorKind::device, "it is busy");
    if (script->wrong_gpus != 0) script->spoils_reads = std::stoul(device.id) < script->wrong_gpus;
    const SharedScript& its =
        script->of_gpus.empty() ? script : script->of_gpus[std::stoul(device.id)];
    return std::make_unique<Device>(its, inner->open(device, settings, log));
  }
};

/// The CPU backend, and this one under the name "deferred".
inline BackendRegistry backends(const SharedScript& script) {
  BackendRegistry registry;
  registry.add(builtin_backends().entries().front());
  registry.set_endless_module(*builtin_backends().endless_module());
  registry.set_self_test_module(*builtin_backends().self_test_module());
  const auto create_cpu = registry.entries().front().create;
  registry.add({"deferred", {}, [=] { return std::make_unique<Backend>(script, create_cpu()); }});
  return registry;
}

}  // namespace gpureco::test::deferred
