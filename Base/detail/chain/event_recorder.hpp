// The commands of one attempt at one event: upload, steps and downloads.
#pragma once

#include <functional>
#include <memory>
#include <span>
#include <vector>

#include "Base/detail/chain/event_layout.hpp"
#include "Base/detail/chain/event_output.hpp"
#include "Base/detail/exec/executor.hpp"
#include "Base/detail/exec/runtime.hpp"

namespace gpureco::detail {

/// A chain on one device.
struct ChainBinding {
  std::shared_ptr<Runtime> runtime;
  std::vector<BufferRange> permanents{};  ///< In the plan's order.
  std::vector<TimerId> step_timers{};
};

/// What was submitted.
struct EventRequest {
  HostBytes input;
  std::shared_ptr<const Parameters> parameters;
  bool keep_steps = false;
  Fault fault = Fault::none;
};

/// A download whose used length may not be known yet.
struct PendingDownload {
  Download download;
  Place place;
  HostBytes counter;  ///< Empty if the host knows the length.
};

/// What an attempt needs, and the next event can use again.
struct Workspace {
  EventLayout layout;
  CommandList commands;
  std::vector<u32> least_capacities;
  std::vector<PendingDownload> downloads;

  void reset() {
    commands.clear();
    downloads.clear();
  }
};

class EventRecorder {
 public:
  /// The workspace has the event's layout, and gets its commands and downloads.
  EventRecorder(const ChainPlan& plan, const ChainBinding& binding, const EventRequest& request,
                Workspace& workspace, Region& slot);
  /// Calls `enqueue` or `bypass` of a step's processor. Meanwhile the recorder calls no driver.
  using RunStep = std::function<void(u32 index, bool is_off, Step& step)>;
  void record(const RunStep& run_step);

 private:
  friend class gpureco::Step;

  void record_once(const RunStep& run_step);
  void record_start();
  void record_fault();
  void record_step(const RunStep& run_step);
  void prepare_new_buffers(bool is_off);
  void end_step();
  void record_download(u32 index, std::string_view step);

  [[nodiscard]] Place whole(u32 index) const;
  [[nodiscard]] Place place(const BufferRange& range, bool is_written) const;
  [[nodiscard]] Place slot_place(const BufferRange& range, u32 index) const;
  void check_use(u32 index, bool is_written) const;
  [[nodiscard]] bool is_on_host(const Place& place) const;

  const ChainPlan& plan_;
  const ChainBinding& binding_;
  Runtime& runtime_;
  const EventRequest& request_;
  Workspace& workspace_;
  CommandList& commands_;
  Region& slot_;
  const bool input_stays_on_host_;
  u32 step_ = 0;
  const Module* unbuilt_ = nullptr;  ///< Its launches were left out.
};

/// Once an attempt has ended well: cuts the downloads to their used lengths, and fetches those
/// that were left until the lengths were known.
void complete_downloads(Workspace& workspace, HostPool& host, Executor& executor);

}  // namespace gpureco::detail
