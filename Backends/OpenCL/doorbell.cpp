#include "Backends/OpenCL/doorbell.hpp"

#include <array>
#include <atomic>

namespace gpureco::opencl {

Doorbell& Doorbell::next() {
  constexpr std::size_t count = 64;
  static auto* const bells = new std::array<Doorbell, count>;
  static std::atomic<std::size_t> taken = 0;
  return (*bells)[taken++ % count];
}

void Doorbell::ring_at_end_of(cl_event event) {
  check(clSetEventCallback(event, CL_COMPLETE, ring, this), "clSetEventCallback");
}

std::uint64_t Doorbell::rings() {
  const std::scoped_lock lock(mutex_);
  return rings_;
}

void Doorbell::sleep(std::uint64_t seen, std::chrono::microseconds limit) {
  std::unique_lock lock(mutex_);
  rung_.wait_for(lock, limit, [&] { return rings_ != seen; });
}

void CL_CALLBACK Doorbell::ring(cl_event /*event*/, cl_int /*status*/, void* bell) {
  auto& self = *static_cast<Doorbell*>(bell);
  {
    const std::scoped_lock lock(self.mutex_);
    ++self.rings_;
  }
  self.rung_.notify_all();
}

}  // namespace gpureco::opencl
