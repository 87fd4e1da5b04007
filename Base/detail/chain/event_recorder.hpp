// The commands of one attempt at an event or a batch: uploads, steps and downloads.
#pragma once

#include <mutex>
#include <span>

#include "Base/detail/chain/chain_state.hpp"
#include "Base/detail/chain/downloads.hpp"

namespace gpureco::detail {

/// Whether kernels read the inputs where the host has them.
bool inputs_stay_on_host(const Runtime& runtime, Batch batch);

class EventRecorder {
 public:
  /// The workspace has the layout, and gets the commands and downloads.
  EventRecorder(ChainState& chain, const ChainBinding& binding, Batch batch, Workspace& workspace,
                const Arena::Lease& lease, Executor& executor);
  /// Commands run only when a step reads. It ends early if a step rejects events, or reads after a
  /// kernel's error.
  void record(Fault fault);

 private:
  friend class gpureco::Step;
  /// Unwinds a step that cannot have what it reads.
  struct Interruption {};

  void record_once(Fault fault);
  void record_start();
  void record_input(u32 index);
  void record_starts(u32 index);
  void record_fault(Fault fault);
  void record_step();
  void prepare_new_buffers(bool is_off);
  void end_step();
  void record_results();
  void record_download(u32 index, std::string_view step);
  std::span<const std::byte> read_now(const BufferRange& range);

  [[nodiscard]] const std::string& step_name() const { return plan_.steps[step_]; }
  [[nodiscard]] Place whole(u32 index) const;
  [[nodiscard]] Place place(const BufferRange& range, bool is_written) const;
  [[nodiscard]] Place slot_place(const BufferRange& range, u32 index) const;
  [[nodiscard]] Place permanent_place(const BufferRange& range, u32 index) const;
  void check_use(u32 index, bool is_written) const;
  /// Null unless the buffer is an input that stays on the host.
  [[nodiscard]] const HostBytes* on_host(u32 index) const;

  ChainState& chain_;
  const ChainPlan& plan_;
  const ChainBinding& binding_;
  Runtime& runtime_;
  const Batch batch_;
  const Configuration& configuration_;
  const Parameters& parameters_;
  Workspace& workspace_;
  CommandList& commands_;
  Region& slot_;
  Region* const conditions_;
  Executor& executor_;
  u32 step_ = 0;
  std::unique_lock<std::mutex>* users_code_ = nullptr;  ///< While a processor runs.
  const Module* unbuilt_ = nullptr;                     ///< Its launches were left out.
};

}  // namespace gpureco::detail
