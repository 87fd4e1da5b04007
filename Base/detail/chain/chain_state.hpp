// A chain's steps, its configuration, and what it needs on a device.
#pragma once

#include <functional>
#include <memory>
#include <mutex>
#include <vector>

#include "Base/detail/chain/accumulators.hpp"
#include "Base/detail/exec/runtime.hpp"
#include "Base/processor.hpp"

namespace gpureco::detail {

/// A chain on one device.
struct ChainBinding {
  std::shared_ptr<Runtime> runtime;
  /// Its conditions need a region of their own, which then has the permanent data too.
  bool uploads_conditions = false;
  std::vector<BufferRange> permanents{};  ///< Otherwise these, in the plan's order.
  std::vector<TimerId> step_timers{};

  struct Proof {
    std::mutex giving;
    std::atomic<bool> is_given = false;
    std::atomic<u64> events = 0;  ///< For the cross-check.
    std::mutex binding_on_host;
    std::shared_ptr<const ChainBinding> on_host;
  };
  std::shared_ptr<Proof> proof = std::make_shared<Proof>();
};

class ChainState {
 public:
  ChainState(const std::shared_ptr<Runtime>& runtime, std::string_view name);

  [[nodiscard]] Runtime& runtime() const { return *runtime_; }
  /// Changes only before the first event, and on one thread.
  ChainPlan& plan() { return plan_; }
  [[nodiscard]] const ChainPlan& plan() const { return plan_; }
  /// On the Reconstruction's own device.
  [[nodiscard]] std::shared_ptr<const ChainBinding> home() const { return home_; }
  Accumulators& accumulators() { return accumulators_; }

  /// If anything throws, the chain is as it was.
  Processor& add_step(std::string_view name,
                      const std::function<std::unique_ptr<Processor>()>& construct);
  /// Builds the modules and uploads the permanent data that were declared since the last call.
  void bind(ChainBinding& binding) const;
  /// The same at home, unless that device has failed and `on_failure` deals with it.
  void prepare();
  /// Ends the declarations, before the first event.
  void freeze();
  /// Destroys the processors, but for one that waits in `Step::read` on a lost thread.
  void dismantle();

  [[nodiscard]] Configuration current() const;
  void change_parameters(const std::function<void(Parameters&)>& change);
  u64 set_condition(const BufferRange& condition, std::span<const std::byte> bytes);

  /// Held while a processor or a Count runs; never for a driver.
  [[nodiscard]] std::unique_lock<std::mutex> lock_users_code() {
    return std::unique_lock(users_code_);
  }
  /// This and `processor` need that lock.
  void throw_if_dismantled() const;
  [[nodiscard]] std::shared_ptr<const Processor> processor(u32 step) const;

 private:
  const std::shared_ptr<Runtime> runtime_;
  ChainPlan plan_;
  const std::shared_ptr<ChainBinding> home_;
  Accumulators accumulators_{plan_};
  std::mutex users_code_;
  std::vector<std::shared_ptr<Processor>> processors_;
  mutable std::mutex changing_;  ///< Guards the plan's configuration.
};

}  // namespace gpureco::detail
