// An in-order command queue, with an event for each command: only that tells of a failed kernel.
#pragma once

#include "Backends/OpenCL/context.hpp"
#include "Backends/OpenCL/doorbell.hpp"
#include "Base/detail/util/fifo.hpp"

namespace gpureco::opencl {

class CommandQueue final : public backend::Queue {
 public:
  CommandQueue(SharedContext context, bool timed);

  void write(backend::Memory& to, std::size_t offset, std::span<const std::byte> from) override;
  void read(backend::Memory& from, std::size_t offset, std::span<std::byte> to) override;
  void copy(backend::Memory& from, std::size_t from_offset, backend::Memory& to,
            std::size_t to_offset, std::size_t bytes) override;
  void fill(backend::Memory& to, std::size_t offset, std::size_t bytes,
            std::span<const std::byte> pattern) override;
  void launch(const backend::Launch& launch) override;

  void flush() override;
  void wait(std::size_t count, std::chrono::microseconds patience) override;
  backend::CommandState retire() override;

 private:
  struct Command {
    Owned<cl_event> event;
    std::string_view call;
    bool rings = false;
  };

  template <class Function, class... Arguments>
  void enqueue(std::string_view call, Function function, Arguments... arguments);
  void remember(cl_event event, std::string_view call);
  cl_int oldest_status();
  std::optional<backend::DeviceTimes> times_of(cl_event event);

  SharedContext context_;
  bool timed_;
  Owned<cl_command_queue> handle_;
  detail::Fifo<Command> unretired_;
  std::optional<Error> failed_query_;
  Doorbell& bell_ = Doorbell::next();
  std::chrono::steady_clock::time_point waiting_since_;
};

}  // namespace gpureco::opencl
