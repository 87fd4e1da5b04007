// A user's backend and processor, written against 0.1.0. The backend implements every virtual
// function of that release and no later one. It counts launches, and leaves the work to the CPU
// backend.
#include <atomic>
#include <cstdio>

#include "Base/backend.hpp"
#include "Base/reconstruction.hpp"
#include "Kernels/Common/algorithms.hpp"

using namespace gpureco;

namespace {

std::atomic<unsigned> launches = 0;

struct MyMemory : backend::Memory {
  explicit MyMemory(std::unique_ptr<backend::Memory> memory) : inner(std::move(memory)) {}
  std::unique_ptr<backend::Memory> part(std::size_t offset, std::size_t bytes) override {
    return std::make_unique<MyMemory>(inner->part(offset, bytes));
  }
  std::byte* host_address() override { return nullptr; }
  std::unique_ptr<backend::Memory> inner;
};

backend::Memory& inner_of(backend::Memory& memory) { return *static_cast<MyMemory&>(memory).inner; }

struct MyPinnedMemory : backend::PinnedMemory {
  struct alignas(64) Line {
    std::byte bytes[64];
  };
  explicit MyPinnedMemory(std::size_t bytes) : lines(bytes / sizeof(Line) + 1) {}
  std::byte* data() override { return reinterpret_cast<std::byte*>(lines.data()); }
  std::vector<Line> lines;
};

struct MyProgram : backend::Program {
  explicit MyProgram(std::unique_ptr<backend::Program> program) : inner(std::move(program)) {}
  std::string_view origin() const override { return inner->origin(); }
  u32 max_group_size(u32 kernel) const override { return inner->max_group_size(kernel); }
  std::unique_ptr<backend::Program> inner;
};

struct MyQueue : backend::Queue {
  explicit MyQueue(std::unique_ptr<backend::Queue> queue) : inner(std::move(queue)) {}
  void write(backend::Memory& to, std::size_t offset, std::span<const std::byte> from) override {
    inner->write(inner_of(to), offset, from);
  }
  void read(backend::Memory& from, std::size_t offset, std::span<std::byte> to) override {
    inner->read(inner_of(from), offset, to);
  }
  void copy(backend::Memory& from, std::size_t from_offset, backend::Memory& to,
            std::size_t to_offset, std::size_t bytes) override {
    inner->copy(inner_of(from), from_offset, inner_of(to), to_offset, bytes);
  }
  void fill(backend::Memory& to, std::size_t offset, std::size_t bytes,
            std::span<const std::byte> pattern) override {
    inner->fill(inner_of(to), offset, bytes, pattern);
  }
  void launch(const backend::Launch& launch) override {
    ++launches;
    inner->launch({*static_cast<MyProgram&>(launch.program).inner, launch.kernel, launch.shape,
                   inner_of(launch.slot), inner_of(launch.permanent), inner_of(launch.constants),
                   launch.argument_block});
  }
  void flush() override {}
  void wait(std::size_t, std::chrono::microseconds) override {}
  backend::CommandState retire() override { return {backend::CommandState::done, std::nullopt}; }
  std::unique_ptr<backend::Queue> inner;
};

struct MyDevice : backend::Device {
  explicit MyDevice(std::unique_ptr<backend::Device> device) : inner(std::move(device)) {}
  backend::DeviceLimits limits() const override {
    return {.max_allocation = 1U << 30,
            .max_constant_bytes = 1U << 16,
            .alignment = 128,
            .runs_inline = false};
  }
  std::unique_ptr<backend::Memory> allocate(std::size_t bytes) override {
    return std::make_unique<MyMemory>(inner->allocate(bytes));
  }
  std::unique_ptr<backend::PinnedMemory> allocate_pinned(std::size_t bytes) override {
    return std::make_unique<MyPinnedMemory>(bytes);
  }
  std::unique_ptr<backend::Program> load(const Module& module, ShapeStyle style,
                                         std::span<const u32> group_sizes) override {
    return std::make_unique<MyProgram>(inner->load(module, style, group_sizes));
  }
  std::unique_ptr<backend::Queue> make_queue(bool timed) override {
    return std::make_unique<MyQueue>(inner->make_queue(timed));
  }
  void cancel() noexcept override { inner->cancel(); }
  std::unique_ptr<backend::Device> inner;
};

struct MyBackend : backend::Backend {
  MyBackend() {
    const BackendRegistry builtin = builtin_backends();
    for (const BackendEntry& entry : builtin.entries()) {
      if (entry.is_host) inner = entry.create();
    }
  }
  std::vector<DeviceInfo> devices(const Settings& settings, const Logger& log) override {
    return inner->devices(settings, log);
  }
  std::unique_ptr<backend::Device> open(const DeviceInfo& device, const Settings& settings,
                                        const Logger& log) override {
    return std::make_unique<MyDevice>(inner->open(device, settings, log));
  }
  std::unique_ptr<backend::Backend> inner;
};

class Offsets : public Processor {
 public:
  explicit Offsets(Plan& plan)
      : sizes_(plan.input<u32>("sizes")),
        offsets_(plan.output<u32>("offsets", Count::per_input())),
        scan_(plan, "scan", Count::per_input()) {
    plan.download(offsets_);
  }
  void enqueue(Step& step) const override {
    step.copy(sizes_, offsets_);
    scan_.enqueue(step, offsets_);
  }

 private:
  Buffer<u32> sizes_;
  Buffer<u32> offsets_;
  common::Scan scan_;
};

}  // namespace

int main() {
  auto backends = builtin_backends();
  backends.add({"mine", {}, [] { return std::make_unique<MyBackend>(); }});
  Reconstruction rec(Settings().set("backend", "mine"), {}, backends);
  auto& chain = rec.add_chain<ChainOf<u32>>("sums", "sizes");
  chain.add<Offsets>("offsets");

  const unsigned before = launches;
  const Results results = chain.submit(std::vector<u32>{3, 1, 2, 5}).get();
  std::printf("%s:", launches > before ? "launched by mine" : "not launched by mine");
  for (const u32 offset : results.get<u32>("offsets")) std::printf(" %u", offset);
  std::printf("\n");
}
