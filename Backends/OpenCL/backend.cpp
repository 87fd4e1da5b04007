// The OpenCL backend as Base sees it, and the entry point of its library.
#include <algorithm>

#include "Backends/OpenCL/absent_drivers.hpp"
#include "Backends/OpenCL/memory.hpp"
#include "Backends/OpenCL/program_loader.hpp"
#include "Backends/OpenCL/queue.hpp"
#include "Backends/OpenCL/settings.hpp"
#include "Backends/library_entry.hpp"

namespace gpureco::opencl {
namespace {

class OpenclDevice final : public backend::Device {
 public:
  OpenclDevice(const FoundDevice& device, const Settings& settings, const Logger& log)
      : context_(std::make_shared<Context>(device, log)), loader_(context_, settings) {
    if (context_->facts().kind != DeviceKind::cpu) memory_queue_ = context_->make_queue(0);
  }

  [[nodiscard]] backend::DeviceLimits limits() const override {
    constexpr u64 cache_line = 64;
    const DeviceFacts& facts = context_->facts();
    return {facts.max_allocation, facts.max_constant_bytes, std::max(facts.alignment, cache_line)};
  }
  std::unique_ptr<backend::Memory> allocate(std::size_t bytes) override {
    return std::make_unique<DeviceMemory>(context_, bytes, memory_queue_.get());
  }
  std::unique_ptr<backend::PinnedMemory> allocate_pinned(std::size_t bytes) override {
    if (!memory_queue_) return nullptr;
    return std::make_unique<MappedMemory>(context_, memory_queue_.get(), bytes);
  }
  std::unique_ptr<backend::Program> load(const Module& module, ShapeStyle style,
                                         std::span<const u32> group_sizes) override {
    return loader_.load(module, style, group_sizes);
  }
  std::unique_ptr<backend::Queue> make_queue(bool timed) override {
    return std::make_unique<CommandQueue>(context_, timed);
  }

 private:
  SharedContext context_;
  ProgramLoader loader_;
  Owned<cl_command_queue> memory_queue_;  ///< Null on a CPU, whose memory is the host's.
};

class OpenclBackend final : public backend::Backend {
 public:
  std::vector<DeviceInfo> devices(const Settings& settings, const Logger& log) override {
    const DeviceFilter filter{settings.text(setting::platform),
                              settings.text(setting::program) == "spirv"};
    found_ = discover_devices(log);
    std::vector<DeviceInfo> listed;
    listed.reserve(found_.size());
    for (const FoundDevice& device : found_)
      describe_programs(listed.emplace_back(describe_device(device.facts, filter)), device.facts,
                        settings);
    for (std::string& reason : why_drivers_are_absent())
      listed.emplace_back().unusable = std::move(reason);
    return listed;
  }

  std::unique_ptr<backend::Device> open(const DeviceInfo& wanted, const Settings& settings,
                                        const Logger& log) override {
    for (const FoundDevice& device : found_) {
      if (device_id(device.facts) == wanted.id)
        return detail::open_device<OpenclDevice>(wanted, device, settings, log);
    }
    throw Error(ErrorKind::no_device, "OpenCL has listed no device with the id " + wanted.id);
  }

 private:
  std::vector<FoundDevice> found_;
};

}  // namespace
}  // namespace gpureco::opencl

extern "C" const gpureco::detail::BackendLibrary* gpureco_backend_library() {
  return &gpureco::detail::library_of<gpureco::opencl::OpenclBackend>;
}
