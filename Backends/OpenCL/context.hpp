// An OpenCL context on one device, which all that is made on that device shares.
#pragma once

#include <memory>

#include "Backends/OpenCL/discovery.hpp"

namespace gpureco::opencl {

class Context {
 public:
  Context(FoundDevice device, Logger log);
  Context(const Context&) = delete;
  Context& operator=(const Context&) = delete;
  ~Context() = default;

  [[nodiscard]] cl_context handle() const { return handle_.get(); }
  [[nodiscard]] cl_device_id device() const { return device_.handle; }
  [[nodiscard]] const DeviceFacts& facts() const { return device_.facts; }
  [[nodiscard]] const Logger& log() const { return log_; }

  [[nodiscard]] Owned<cl_command_queue> make_queue(cl_command_queue_properties properties) const;

 private:
  FoundDevice device_;
  Logger log_;
  Owned<cl_context> handle_;
};

using SharedContext = std::shared_ptr<const Context>;

}  // namespace gpureco::opencl
