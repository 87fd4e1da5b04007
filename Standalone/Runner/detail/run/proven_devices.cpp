#include "Standalone/Runner/detail/run/proven_devices.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "Base/base_settings.hpp"
#include "Base/detail/device/device_choice.hpp"
#include "Base/detail/device/verdicts.hpp"
#include "Standalone/Runner/detail/process/own_program.hpp"
#include "Standalone/Runner/detail/run/trial.hpp"

namespace gpureco::runner::detail {
namespace {

using Outcome = Trial::Outcome;

bool is_lasting(const Trial& trial) {
  return trial.outcome == Outcome::wrong || trial.outcome == Outcome::crashed;
}

bool lets_it_run(const Trial& trial) {
  return trial.outcome == Outcome::passed || trial.outcome == Outcome::untried;
}

class Search {
 public:
  Search(const Invocation& invocation, const Settings& settings, std::optional<unsigned> turn)
      : invocation_(invocation), settings_(settings), turn_(turn) {}

  Settings run() {
    std::vector<DeviceInfo> devices = candidates();
    for (std::size_t i = 0; i < devices.size();) {
      if (admit(devices[i++])) continue;
      try {
        devices = candidates();
      } catch (const Error& error) {
        return when_none_is_left(error);
      }
      i = 0;
    }
    for (const std::string& warning : warnings_) invocation_.log.warning(warning);
    return is_one_of_several_ || !passed_over_.empty() ? held_to(devices) : settings_;
  }

 private:
  std::vector<DeviceInfo> candidates() {
    const Supervisor::DeviceCall call(invocation_.supervisor, "listing the devices");
    auto devices = choose_device(backends_, settings_, passed_over_, {}).devices;
    if (!turn_ && gpureco::detail::wish_of(settings_).wants_several()) return devices;
    is_one_of_several_ = turn_ && devices.size() > 1;
    return {devices[turn_.value_or(0) % devices.size()]};
  }

  [[nodiscard]] bool is_host(const DeviceInfo& device) const {
    return device.backend == gpureco::detail::host_backend_name(backends_);
  }
  [[nodiscard]] gpureco::detail::ProofRules rules_for(const DeviceInfo& device) const {
    return gpureco::detail::proof_rules(settings_, device, is_host(device));
  }

  /// False if the candidates have to be listed again: without this device, or with other settings.
  bool admit(const DeviceInfo& device) {
    if (is_host(device) || !rules_for(device).is_on) return true;
    const bool may_be_wrong = rules_for(device).only_warns;
    const bool should_be_right = device.inexact.empty() || !may_be_wrong;
    const Trial first = prove(device, settings_, should_be_right);
    if (lets_it_run(first)) return true;
    if (!device.other_program.empty()) {
      const Settings other = Settings(settings_).assign(device.other_program);
      const Outcome second = prove(device, other, should_be_right).outcome;
      if (second == Outcome::passed ||
          (may_be_wrong && second == Outcome::wrong && second != first.outcome)) {
        warnings_.push_back(fmt::format("taking {} for {}, because otherwise {}",
                                        device.other_program, device.name, first.reason));
        settings_ = other;
        return false;
      }
    }
    if (may_be_wrong && first.outcome == Outcome::wrong &&
        lets_it_run(prove(device, settings_, false)))
      return true;
    has_lasting_failure_ |= is_lasting(first);
    warnings_.push_back(passed_over_.add(device, first.reason));
    return false;
  }

  [[nodiscard]] Trial prove(const DeviceInfo& device, const Settings& settings,
                            bool is_required) const {
    const gpureco::detail::Verdicts verdicts(device, settings);
    const std::string subject = fmt::format(
        "a process of build {:x}, {} {} {} {}\n", std::hash<std::string>{}(build_notes()),
        invocation_.program.event_name, is_required, settings.text(setting::launch_shape),
        settings.flag(setting::debug_guards));
    if (auto earlier = Trial::found_in(verdicts.find(subject).value_or(""))) {
      earlier->reason += " (in an earlier run; --proof again tries anew)";
      return *earlier;
    }
    invocation_.log.info(fmt::format("building and proving the kernels for {}", device.name));
    Settings of_child = on_device(settings, device);
    if (settings.text(setting::proof) == "auto" && is_required)
      of_child.set(setting::proof.key, "required");
    Trial trial = run_trial(invocation_, of_child, "proof");
    if (trial.outcome == Outcome::passed || is_lasting(trial)) verdicts.keep(subject, trial.line());
    return trial;
  }

  /// A failure that may pass is met again in this process, where `on_failure` and the report apply.
  [[nodiscard]] Settings when_none_is_left(const Error& error) const {
    if (!has_lasting_failure_) return settings_;
    if (settings_.text(setting::on_failure) != "fallback") throw Error(error);
    invocation_.log.warning(fmt::format("{}\nThe events run on the CPU backend", error.what()));
    Settings settings = settings_;
    settings.set(setting::backend.key, gpureco::detail::host_backend_name(backends_));
    return settings.set(setting::device.key, "").set(setting::gpu_only.key, "false");
  }

  /// Naming them here must not excuse them from their proof.
  [[nodiscard]] Settings held_to(const std::vector<DeviceInfo>& devices) const {
    Settings settings = settings_;
    std::string ids;
    for (const DeviceInfo& device : devices) ids += (ids.empty() ? "" : ",") + device.id;
    settings.set(setting::device.key, ids);
    if (devices.size() == 1) settings.set(setting::backend.key, devices.front().backend);
    if (settings.text(setting::proof) == "auto" && !rules_for(devices.front()).only_warns)
      settings.set(setting::proof.key, "required");
    return settings;
  }

  const Invocation& invocation_;
  const BackendRegistry backends_ = builtin_backends();
  Settings settings_;
  const std::optional<unsigned> turn_;
  gpureco::detail::PassedOver passed_over_;
  io::Texts warnings_;
  bool is_one_of_several_ = false;
  bool has_lasting_failure_ = false;
};

}  // namespace

Settings with_proven_devices(const Invocation& invocation, const Settings& settings,
                             std::optional<unsigned> turn) {
  const bool is_the_child = settings.text(option::check_part) != "all";
  return is_the_child ? settings : Search(invocation, settings, turn).run();
}

}  // namespace gpureco::runner::detail
