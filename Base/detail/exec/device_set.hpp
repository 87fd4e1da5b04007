// The devices of one Reconstruction, and the chains that share them.
#pragma once

#include "Base/detail/exec/reopener.hpp"
#include "Base/detail/exec/runtime.hpp"

namespace gpureco::detail {

using Runtimes = std::vector<std::shared_ptr<Runtime>>;

/// A chain, as far as the devices have to know it.
class EventSource {
 public:
  virtual ~EventSource() = default;
  virtual void collect_unfinished(std::vector<Event>& events) = 0;
  /// Refuses new events, and waits for the others.
  virtual void close() = 0;
  /// For a device that is opened again: throws unless it builds the chain and gives its proof.
  virtual void prove_on(const std::shared_ptr<Runtime>& /*runtime*/) {}
  /// Such a device has taken its place.
  virtual void device_returned() {}
};

/// The *chosen* devices are those that the settings ask for. *Stand-ins* are opened when a chain
/// has none of those left. A device keeps its place when it fails, until it is opened again.
class DeviceSet : public std::enable_shared_from_this<DeviceSet> {
 public:
  struct Place {
    std::shared_ptr<Runtime> runtime;
    unsigned reopened = 0;
    bool is_given_up = false;  ///< It is stuck, or was so in an attempt to open it again.
  };

  DeviceSet(Settings settings, Logger log, BackendRegistry registry);
  /// Opens the chosen devices, or shares those of `other` if that is not null.
  void start(DeviceSet* other);

  [[nodiscard]] const Settings& settings() const { return parts_.settings; }
  [[nodiscard]] const Logger& log() const { return parts_.log; }
  [[nodiscard]] const BackendRegistry& registry() const { return parts_.registry; }
  [[nodiscard]] Timers& timers() const { return *parts_.timers; }
  // These four are of the first device as it was first opened, and outlast it.
  [[nodiscard]] const DeviceInfo& first_info() const { return first_info_; }
  [[nodiscard]] const std::string& choice() const { return choice_; }
  [[nodiscard]] CompletionPool& completions() const { return *completions_; }
  [[nodiscard]] HostPool& host_pool() const { return *host_pool_; }

  /// Where the user's streams and buffers are.
  [[nodiscard]] std::shared_ptr<Runtime> first() const;
  [[nodiscard]] std::shared_ptr<Heap> own_slot() const;
  [[nodiscard]] Runtimes chosen() const;
  [[nodiscard]] std::vector<Place> places() const;
  /// Of the first that has failed.
  [[nodiscard]] std::optional<Error> failure() const;
  /// What the settings would choose without these devices; empty if nothing.
  Runtimes instead_of(const PassedOver& passed_over);
  /// The stand-in on the host's backend.
  std::shared_ptr<Runtime> fallback();

  /// Whether every device works after it.
  bool reopen();

  /// Checks the keys of the chain's table. Returns its name, numbered if another chain has it.
  std::string add_chain(const std::shared_ptr<EventSource>& chain, std::string_view name,
                        SettingsTable table);
  void remove_chain(const EventSource& chain);
  /// Throws for a key that no table so far has.
  void check_all_keys() const;
  /// The fault to inject, for the first caller only.
  Fault take_fault() { return fault_.exchange(Fault::none); }

  /// The commands that all devices have completed.
  [[nodiscard]] std::uint64_t progress() const;
  bool synchronize(Deadline deadline, const std::stop_token& stop);
  void finalize();
  /// Also throws in the child of a fork.
  void throw_if_finalized() const;
  [[nodiscard]] const ProcessMark& process() const { return process_; }

 private:
  using Lock = std::unique_lock<std::mutex>;
  enum class Role { chosen, stand_in };

  [[nodiscard]] Lock lock() const;
  [[nodiscard]] std::vector<std::shared_ptr<EventSource>> chains() const;
  std::shared_ptr<Runtime> add(std::shared_ptr<Runtime> runtime);
  Runtimes open_best(PassedOver passed_over, Role role);
  std::shared_ptr<Runtime> open(const DeviceInfo& device, const std::string& reason, Role role);
  void start_reopener(std::chrono::milliseconds pause);
  void reopen(std::size_t index);
  void prove_for_all_chains(const std::shared_ptr<Runtime>& runtime);
  void replace(std::size_t index, const std::shared_ptr<Runtime>& runtime);

  const ProcessMark process_;
  const Runtime::Parts parts_;  ///< Without an arena.
  std::atomic<Fault> fault_;
  std::atomic<bool> is_finalized_ = false;
  const std::shared_ptr<Reopener> reopener_ = std::make_shared<Reopener>();
  // Set by `start`.
  std::shared_ptr<Survey> survey_;
  DeviceInfo first_info_;
  std::string choice_;
  std::shared_ptr<CompletionPool> completions_;
  std::shared_ptr<HostPool> host_pool_;

  std::mutex finalizing_;
  std::mutex reopening_;
  std::mutex starting_fallback_;
  std::mutex opening_stand_ins_;
  PassedOver never_opened_;  ///< Guarded by that mutex.

  mutable std::mutex mutex_;   ///< Never held for a driver or a log sink.
  std::vector<Place> places_;  ///< The chosen ones first. None is ever removed.
  std::shared_ptr<Heap> own_slot_;
  std::uint64_t earlier_progress_ = 0;  ///< Of runtimes that were replaced.
  std::vector<std::pair<std::string, std::shared_ptr<EventSource>>> chains_;
  std::vector<SettingsTable> tables_;
};

}  // namespace gpureco::detail
