// One event, from `submit` until its future is ready.
#pragma once

#include <memory>
#include <optional>
#include <span>
#include <vector>

#include "Base/chain.hpp"
#include "Base/detail/chain/event_output.hpp"
#include "Base/detail/exec/runtime.hpp"

namespace gpureco::detail {

/// The caller's memory for a downloaded buffer.
struct Delivery {
  u32 buffer = 0;
  HostBytes memory;
};

/// What was submitted.
struct EventRequest {
  std::vector<HostBytes> inputs;  ///< In the plan's order.
  std::vector<Delivery> deliveries;
  Configuration configuration;
  std::size_t elements = 0;  ///< Of its first input.
  bool keep_steps = false;
  bool more_follow = false;
  Clock::time_point time;
  std::size_t failed_devices = 0;  ///< That it was on.
  std::shared_ptr<Completion> completion;
  std::shared_ptr<EventOutput> output;
};

/// When its device fails, the request goes on in a fresh Submission, and this one stays with a
/// thread that may be lost. So a job works on `outcome`, and touches `output` only after its claim.
struct Submission : EventRequest {
  Fault fault = Fault::none;
  EventOutput outcome;
  std::optional<Error> error;

  /// Checks the caller's arguments, and refers to their memory.
  void take(const ChainPlan& plan, std::span<const NamedInput> given, const SubmitOptions& options);
  /// Copies the inputs that have no owner.
  void stage(HostPool& pool);
  [[nodiscard]] bool can_share_a_batch_with(const Submission& other) const;
  [[nodiscard]] bool is_rejected() const { return !outcome.rejected_by.empty(); }
  /// Throws if the outcome does not fit the caller's memory.
  void check_deliveries() const;
  /// Fills the output.
  void deliver();
  /// Lets go of the caller's memory, which is the caller's alone by the time the future is ready.
  void release();
  void reset();

 private:
  [[nodiscard]] const Delivery* delivery_of(const Download& download) const;
};

/// Events that share their launches: one or more, with the same configuration.
using Batch = std::span<Submission*>;

}  // namespace gpureco::detail
