// The CUDA backend as Base sees it, and the entry point of its library.
#include "Backends/Cuda/memory.hpp"
#include "Backends/Cuda/program.hpp"
#include "Backends/Cuda/queue.hpp"
#include "Backends/library_entry.hpp"

namespace gpureco::cuda {
namespace {

class CudaDevice final : public backend::Device {
 public:
  CudaDevice(const Card& card, const Logger& log)
      : context_(std::make_shared<Context>(card, log)), janitor_(log) {}

  [[nodiscard]] backend::DeviceLimits limits() const override {
    constexpr std::size_t allocation_alignment = 256;
    // Constants lie in the arena like all else, so they have no limit of their own.
    const std::size_t memory = context_->card().memory_bytes;
    return {memory, memory, allocation_alignment};
  }
  std::unique_ptr<backend::Memory> allocate(std::size_t bytes) override {
    return std::make_unique<Allocation>(context_, bytes);
  }
  std::unique_ptr<backend::PinnedMemory> allocate_pinned(std::size_t bytes) override {
    return std::make_unique<PageLockedMemory>(context_, janitor_, bytes);
  }
  std::unique_ptr<backend::Program> load(const Module& module, ShapeStyle /*style*/,
                                         std::span<const u32> /*group_sizes*/) override {
    return std::make_unique<PtxProgram>(context_, module);
  }
  std::unique_ptr<backend::Queue> make_queue(bool timed) override {
    return std::make_unique<StreamQueue>(context_, timed);
  }

 private:
  SharedContext context_;
  detail::CallbackThread janitor_;
};

class CudaBackend final : public backend::Backend {
 public:
  std::vector<DeviceInfo> devices(const Settings& /*settings*/, const Logger& /*log*/) override {
    cards_ = discover_cards();
    std::vector<DeviceInfo> listed;
    listed.reserve(cards_.size());
    for (const Card& card : cards_) listed.push_back(card.info);
    return listed;
  }

  std::unique_ptr<backend::Device> open(const DeviceInfo& wanted, const Settings& /*settings*/,
                                        const Logger& log) override {
    for (const Card& card : cards_) {
      if (card.info.id == wanted.id) return detail::open_device<CudaDevice>(wanted, card, log);
    }
    throw Error(ErrorKind::no_device, "CUDA has listed no device with the id " + wanted.id);
  }

 private:
  std::vector<Card> cards_;
};

}  // namespace
}  // namespace gpureco::cuda

extern "C" const gpureco::detail::BackendLibrary* gpureco_backend_library() {
  return &gpureco::detail::library_of<gpureco::cuda::CudaBackend>;
}
