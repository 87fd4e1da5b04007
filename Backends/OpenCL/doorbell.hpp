// Lets a thread sleep until an event ends, with a time limit, which clWaitForEvents lacks.
#pragma once

#include <chrono>
#include <condition_variable>
#include <cstdint>
#include <mutex>

#include "Backends/OpenCL/api.hpp"

namespace gpureco::opencl {

/// A ring is only a hint to look at the event: drivers call back early, late or never. So that a
/// late one finds its bell, bells are never freed; queues share a fixed number of them.
class Doorbell {
 public:
  static Doorbell& next();

  void ring_at_end_of(cl_event event);
  [[nodiscard]] std::uint64_t rings();
  /// Returns when `rings` has passed `seen`, or after `limit`.
  void sleep(std::uint64_t seen, std::chrono::microseconds limit);

 private:
  static void CL_CALLBACK ring(cl_event event, cl_int status, void* bell);

  std::mutex mutex_;
  std::condition_variable rung_;
  std::uint64_t rings_ = 0;
};

}  // namespace gpureco::opencl
