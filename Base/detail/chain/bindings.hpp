// Which devices a chain's events go to.
#pragma once

#include <functional>

#include "Base/detail/exec/device_set.hpp"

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
    std::atomic<bool> has_failed_to_build = false;
    std::atomic<u64> events = 0;  ///< For the cross-check.
    std::mutex binding_on_host;
    std::shared_ptr<const ChainBinding> on_host;
  };
  std::shared_ptr<Proof> proof = std::make_shared<Proof>();

  /// Its events go elsewhere.
  [[nodiscard]] bool is_lost() const {
    return runtime->watchdog().has_failed() || proof->has_failed_to_build;
  }
};
using SharedBinding = std::shared_ptr<const ChainBinding>;

/// Where events go now, or else the error that they get.
struct Route {
  std::vector<SharedBinding> bindings;
  std::optional<Error> error{};
};

/// Until `seal`, only the thread that declares the chain may call it.
class Bindings {
 public:
  /// Builds the modules and uploads the permanent data that the binding lacks.
  using Bind = std::function<void(ChainBinding&)>;
  Bindings(DeviceSet& devices, Bind bind) : devices_(devices), bind_(std::move(bind)) {}

  /// The chosen devices that work. If all were passed over, the next that the settings allow, and
  /// after that what `on_failure` says. Throws if a device that has not failed refuses the chain.
  Route route();
  /// Null if the device has failed, or the chain passes it over.
  SharedBinding on(const std::shared_ptr<Runtime>& runtime);
  /// False unless the error is a failed build on a device that nobody asked for.
  bool pass_over(const ChainBinding& binding, const Error& error);
  /// The declarations have ended, and these bindings have them all.
  void seal(const Route& route);

  struct State {
    std::vector<SharedBinding> bound;
    std::vector<std::pair<DeviceInfo, Error>> unbuilt;
  };
  [[nodiscard]] State state() const;
  void restore(State state);

 private:
  [[nodiscard]] std::optional<Error> failed_build_on(const Runtime& runtime) const;
  [[nodiscard]] SharedBinding find(const Runtime& runtime) const;
  SharedBinding keep(const SharedBinding& binding);
  Route after_the_last(const Runtime& lost, const Error& error);

  DeviceSet& devices_;
  const Bind bind_;
  std::atomic<bool> is_sealed_ = false;
  mutable std::mutex mutex_;  ///< Never held for a driver.
  State state_;
};

}  // namespace gpureco::detail
