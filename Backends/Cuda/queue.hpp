// A CUDA stream, with an event after each command, and one before it if it is timed.
#pragma once

#include <vector>

#include "Backends/Cuda/context.hpp"
#include "Base/detail/util/fifo.hpp"

namespace gpureco::cuda {

class StreamQueue final : public backend::Queue {
 public:
  StreamQueue(SharedContext context, bool timed);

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
    Owned<CUevent> start;
    Owned<CUevent> end;  ///< Null if it could not be recorded. The stream's state then tells.
    std::optional<std::chrono::steady_clock::time_point> awaited_since;
  };

  template <class Enqueue>
  void submit(Enqueue enqueue);
  template <class... Parameter, class... Argument>
  void submit_call(const Function<CUresult(Parameter...)>& function, Argument... arguments);
  void fill_words(CUdeviceptr address, std::size_t count, std::span<const std::byte> pattern);
  bool defer_failure(Outcome outcome);
  Outcome state_of(const Command& command) const;
  std::optional<backend::DeviceTimes> advance_clock(const Command& command);
  Owned<CUevent> take_event();
  void give_back(Owned<CUevent> event);

  SharedContext context_;
  bool timed_;
  Owned<CUstream> handle_;
  detail::Fifo<Command> unretired_;
  std::vector<Owned<CUevent>> spare_events_;
  /// Of a call about a command that may still run. If that call threw, Base would take the command
  /// for refused or ended, and free its memory. So `flush` or `wait` throws.
  std::optional<Error> deferred_failure_;
  Owned<CUevent> last_end_;  ///< Of the last timed command that was retired.
  u64 last_end_time_ = 0;
};

}  // namespace gpureco::cuda
