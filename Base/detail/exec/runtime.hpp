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

Fault fault_of(const Settings& settings);
/// The same physics and limits, with nothing that asks for another device or its kind.
Settings settings_for_host(Settings settings, const BackendRegistry& registry);

/// Its workers and streams keep it alive until `end_work`, and a worker that is stuck for ever.
class Runtime : public FailureListener, public std::enable_shared_from_this<Runtime> {
 public:
  struct Parts {
    Settings settings;
    Logger log;
    BackendRegistry registry;
    std::shared_ptr<Arena> arena;
    std::shared_ptr<Timers> timers;
    bool is_stand_in = false;

    [[nodiscard]] Parts on(std::shared_ptr<Arena> other) const {
      return {settings, log, registry, std::move(other), timers, is_stand_in};
    }
  };
  static std::shared_ptr<Runtime> start(const Parts& parts);
  /// Opens the device for it, by settings from `settings_for_host`.
  static std::shared_ptr<Runtime> start_on_host(const Parts& parts);
  explicit Runtime(Parts parts);

  [[nodiscard]] const Parts& parts() const { return parts_; }
  [[nodiscard]] const Settings& settings() const { return parts_.settings; }
  [[nodiscard]] const Logger& log() const { return parts_.log; }
  [[nodiscard]] Arena& arena() const { return *parts_.arena; }
  [[nodiscard]] HostPool& host_pool() const { return arena().host_pool(); }
  [[nodiscard]] Device& device() const { return arena().device(); }
  [[nodiscard]] Watchdog& watchdog() const { return device().watchdog(); }
  [[nodiscard]] Timers& timers() const { return *parts_.timers; }
  [[nodiscard]] bool is_stand_in() const { return parts_.is_stand_in; }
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
  std::optional<Error> take_stream_failure();

  /// A silent runtime on the host's backend, whose bits are the right ones. It has no workers: the
  /// caller runs its commands, with an Executor of its own. For the host it has the other shape.
  std::shared_ptr<Runtime> reference();

  /// Lives during a chain's proof.
  class OnTrial {
   public:
    explicit OnTrial(Runtime& runtime) : runtime_(runtime) { ++runtime_.proofs_; }
    OnTrial(const OnTrial&) = delete;
    OnTrial& operator=(const OnTrial&) = delete;
    ~OnTrial() {
      if (!runtime_.watchdog().has_failed()) --runtime_.proofs_;
    }

   private:
    Runtime& runtime_;
  };
  /// Of a failed device: it failed in a proof, and since nobody asked for it, another may follow.
  [[nodiscard]] bool is_refused() const { return proof_rules_.may_be_replaced && proofs_ > 0; }

  /// Waits for its streams and for `others`, and throws the first error of a stream.
  bool synchronize(std::span<const Event> others, Deadline deadline, const std::stop_token& stop);
  /// Waits for the workers, and refuses further work for this reason.
  void end_work(const Error& reason);
  /// After `end_work`: a command or a driver call has not ended, so any further call may block.
  [[nodiscard]] bool is_beyond_help() const;
  /// The same device, freshly opened, which trusts no verdict and has to pass every proof.
  [[nodiscard]] std::shared_ptr<Runtime> open_again() const;
  /// Also throws in the child of a fork.
  void throw_if_ended() const;
  [[nodiscard]] bool is_inherited() const { return device().process().is_inherited(); }
  void throw_if_inherited() const { device().process().throw_if_inherited(); }
  void device_failed(const Error& error) override;

 private:
  std::vector<std::shared_ptr<StreamState>> streams();

  const Parts parts_;
  const bool is_timed_;
  const DebugOptions debug_;
  const FailurePolicy policy_;
  const ProofRules proof_rules_;
  LoadedKernels kernels_;
  Workers workers_;
  std::atomic<unsigned> proofs_ = 0;  ///< Under way, or when the device failed.
  std::mutex ending_;
  std::optional<Error> refusal_;  ///< Written once, before has_ended_.
  std::atomic<bool> has_ended_ = false;
  std::mutex starting_reference_;
  std::shared_ptr<Runtime> reference_;

  std::mutex mutex_;
  std::vector<std::shared_ptr<StreamState>> streams_;
  std::vector<std::shared_ptr<StreamState>> spare_streams_;
  std::optional<Error> stream_failure_;
};

}  // namespace gpureco::detail
