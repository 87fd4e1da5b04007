// A chain's steps, its configuration, and what it needs on a device.
#pragma once

#include <functional>
#include <memory>
#include <mutex>
#include <vector>

#include "Base/detail/chain/accumulators.hpp"
#include "Base/detail/chain/bindings.hpp"
#include "Base/processor.hpp"

namespace gpureco::detail {

class ChainState {
 public:
  ChainState(std::shared_ptr<DeviceSet> devices, std::string_view name);

  [[nodiscard]] DeviceSet& devices() const { return *devices_; }
  /// Changes only before the first event, and on one thread.
  ChainPlan& plan() { return plan_; }
  [[nodiscard]] const ChainPlan& plan() const { return plan_; }
  Bindings& bindings() { return bindings_; }
  Accumulators& accumulators() { return accumulators_; }

  /// If anything throws, the chain is as it was.
  Processor& add_step(std::string_view name,
                      const std::function<std::unique_ptr<Processor>()>& construct);
  /// Builds the modules and uploads the permanent data that were declared since the last call.
  void bind(ChainBinding& binding) const;
  /// The same on each of its devices. Throws if none is left, unless `on_failure` deals with that.
  void prepare();
  /// Ends the declarations, before the first event.
  void freeze();
  /// No processor is called after it, not even for a proof.
  void stop();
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
  void throw_if_stopped() const;
  [[nodiscard]] std::shared_ptr<const Processor> processor(u32 step) const;

 private:
  const std::shared_ptr<DeviceSet> devices_;
  ChainPlan plan_;
  Bindings bindings_;
  Accumulators accumulators_{plan_};
  std::mutex users_code_;
  std::vector<std::shared_ptr<Processor>> processors_;
  bool is_stopped_ = false;
  mutable std::mutex changing_;  ///< Guards the plan's configuration.
};

}  // namespace gpureco::detail
