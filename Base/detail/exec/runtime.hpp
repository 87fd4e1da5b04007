// One Reconstruction's work on one device.
#pragma once

#include <atomic>
#include <memory>
#include <mutex>
#include <vector>

#include "Base/detail/device/verdicts.hpp"
#include "Base/detail/exec/workers.hpp"
#include "Base/detail/memory/heap.hpp"

namespace gpureco::detail {

class StreamState;

enum class Fault { none, hang, device_error, overflow };
enum class FailurePolicy { fail, skip, fallback };

/// A chain, as far as a runtime has to know it.
class EventSource {
 public:
  virtual ~EventSource() = default;
  virtual void collect_unfinished(std::vector<Event>& events) = 0;
  /// Refuses new events, and waits for the others.
  virtual void close() = 0;
};

/// Its workers and streams keep it alive until `finalize`, and a worker that is stuck for ever.
class Runtime : public FailureListener, public std::enable_shared_from_this<Runtime> {
 public:
  struct Parts {
    Settings settings;
    Logger log;
    BackendRegistry registry;
    std::shared_ptr<Arena> arena;    ///< Null to open a device.
    std::shared_ptr<Timers> timers;  ///< Null for new ones.
  };
  /// With `proof = required` or `again`, it throws unless the device passes its self-test.
  static std::shared_ptr<Runtime> start(const Parts& parts);
  explicit Runtime(Parts parts);

  [[nodiscard]] const Parts& parts() const { return parts_; }
  [[nodiscard]] const Settings& settings() const { return parts_.settings; }
  [[nodiscard]] const Logger& log() const { return parts_.log; }
  [[nodiscard]] Arena& arena() const { return *parts_.arena; }
  [[nodiscard]] HostPool& host_pool() const { return arena().host_pool(); }
  [[nodiscard]] Device& device() const { return arena().device(); }
  [[nodiscard]] Watchdog& watchdog() const { return device().watchdog(); }
  [[nodiscard]] Timers& timers() const { return *parts_.timers; }
  [[nodiscard]] bool is_timed() const { return is_timed_; }
  [[nodiscard]] DebugOptions debug() const { return debug_; }
  /// Never `fallback` on the host's backend.
  [[nodiscard]] FailurePolicy policy() const { return policy_; }
  [[nodiscard]] const ProofRules& proof_rules() const { return proof_rules_; }
  LoadedKernels& kernels() { return kernels_; }
  Workers& workers() { return workers_; }

  std::shared_ptr<Heap> make_slot(std::string_view name);
  BufferRange upload_permanent(std::string_view name, std::span<const std::byte> bytes);

  std::shared_ptr<StreamState> fork();
  /// Takes back a stream that is joined and has no work left.
  void recycle(std::shared_ptr<StreamState> stream);
  /// For the next `synchronize` to throw, since nobody may hold a checkpoint of that stream.
  void note_stream_failure(const Error& error);
  unsigned next_stream_id() { return stream_ids_++; }

  /// Checks the keys of the chain's table. Returns its name, numbered if another chain has it.
  std::string add_chain(const std::shared_ptr<EventSource>& chain, std::string_view name,
                        SettingsTable table);
  void remove_chain(const EventSource& chain);
  /// Throws for a key that no table so far has.
  void check_all_keys();
  /// The fault to inject, for the first caller only.
  Fault take_fault() { return fault_.exchange(Fault::none); }
  /// The runtime on the host's backend that takes over after a failure. Starts at the first call.
  std::shared_ptr<Runtime> fallback();
  /// A silent runtime on the host's backend, whose bits are the right ones. It has no workers: the
  /// caller runs its commands, with an Executor of its own. For the host it has the other shape.
  std::shared_ptr<Runtime> reference();
  /// Fails the device for its proof. If nobody asked for it, its events go on on the host.
  void refuse(const Error& error);

  /// The commands that the device and the fallback have completed.
  std::uint64_t progress();
  bool synchronize(Deadline deadline, const std::stop_token& stop);
  void finalize();
  /// Also throws in the child of a fork.
  void throw_if_finalized() const;
  [[nodiscard]] bool is_inherited() const { return device().process().is_inherited(); }
  void throw_if_inherited() const { device().process().throw_if_inherited(); }
  void device_failed(const Error& error) override;

 private:
  void end_work();
  std::vector<std::shared_ptr<StreamState>> streams();
  std::vector<std::shared_ptr<EventSource>> chains();

  const Parts parts_;
  const bool is_timed_;
  const DebugOptions debug_;
  std::atomic<FailurePolicy> policy_;
  const ProofRules proof_rules_;
  std::atomic<Fault> fault_;
  LoadedKernels kernels_;
  Workers workers_;
  std::atomic<unsigned> stream_ids_ = 0;
  std::atomic<bool> is_finalized_ = false;
  std::mutex finalizing_;
  std::mutex starting_reference_;
  std::shared_ptr<Runtime> reference_;

  std::mutex mutex_;
  std::vector<std::shared_ptr<StreamState>> streams_;
  std::vector<std::shared_ptr<StreamState>> spare_streams_;
  std::vector<std::pair<std::string, std::shared_ptr<EventSource>>> chains_;
  std::vector<SettingsTable> tables_;
  std::shared_ptr<Runtime> fallback_;
  std::optional<Error> stream_failure_;
};

}  // namespace gpureco::detail
