#include <fmt/core.h>
#include <sys/utsname.h>

#include <algorithm>
#include <nlohmann/json.hpp>
#include <set>

#include "Base/base_settings.hpp"
#include "Base/detail/device/device_choice.hpp"
#include "Standalone/Io/detail/bytes/output_file.hpp"
#include "Standalone/Io/detail/events/event_list.hpp"
#include "Standalone/Runner/detail/commands/command.hpp"
#include "Standalone/Runner/detail/output/json_report.hpp"
#include "Standalone/Runner/detail/run/trial.hpp"

namespace gpureco::runner::detail {
namespace {

bool has_failed(const Trial& trial) {
  return trial.outcome != Trial::Outcome::passed && trial.outcome != Trial::Outcome::untried;
}

std::string_view result_of(const Trial& trial) {
  if (has_failed(trial)) return "failed";
  return trial.outcome == Trial::Outcome::passed ? "ok" : "skipped";
}

std::string system_name() {
  utsname system{};
  uname(&system);
  return fmt::format("{} {} {}", system.sysname, system.release, system.machine);
}

std::string facts_of(const DeviceInfo& device) {
  std::string text = fmt::format("{} ({})", device.name, to_string(device.kind));
  for (const auto& [name, value] : device.properties) text += fmt::format("; {}: {}", name, value);
  return text;
}

/// The table is printed row by row, since a device may take minutes to build.
class Check {
 public:
  explicit Check(const Invocation& invocation)
      : invocation_(invocation), json_path_(invocation.settings.text(option::json)) {}

  ExitCode run() {
    if (!json_path_.empty() && json_path_ != "-") {
      io::detail::prepare_outputs(
          {&json_path_, 1},
          invocation_.program.files_named(invocation_.settings, invocation_.settings_files));
      io::detail::protect_event_file(json_path_, invocation_.program.layout);
    }
    print(fmt::format("{} check, gpureco " GPURECO_VERSION " on {}\n\n",
                      invocation_.program.program, system_name()));
    print_row("Device", "Test", "Result", "Remarks");
    Settings on_host = invocation_.settings;
    on_host.set(setting::backend.key, host_)
        .set(setting::device.key, "")
        .set(setting::gpu_only.key, "false");
    check_device(list(on_host).front(), on_host);
    const std::vector<DeviceInfo> devices = list(invocation_.settings);
    for (const DeviceInfo& device : devices) {
      if (device.backend != host_) check_device(device, invocation_.settings);
    }
    print(failures_ == 0 ? "\nNo test failed.\n" : fmt::format("\nFailed tests: {}\n", failures_));
    write_json();
    if (failures_ > 0) return ExitCode::events_failed;
    return std::ranges::count(devices, "", &DeviceInfo::unusable) > 0 ? ExitCode::done
                                                                      : ExitCode::no_device;
  }

 private:
  using Json = nlohmann::ordered_json;

  [[nodiscard]] std::vector<DeviceInfo> list(const Settings& settings) const {
    const Supervisor::DeviceCall call(invocation_.supervisor, "listing the devices");
    return builtin_backends().devices(settings, invocation_.log);
  }

  void check_device(const DeviceInfo& device, const Settings& given) {
    label_ = fmt::format("{} {}", device.backend, device.id);
    devices_.push_back(
        {{"backend", device.backend},
         {"id", device.id},
         {"name", device.name},
         {"properties", std::map(device.properties.begin(), device.properties.end())},
         {"unusable", device.unusable},
         {"inexact", device.inexact},
         {"tests", Json::array()}});
    if (!device.id.empty()) print_row(label_, "", "", facts_of(device));
    if (!device.unusable.empty()) return print_row(label_, "", "unusable", device.unusable);
    Settings settings = on_device(given, device);
    settings.set(setting::proof.key, "again");
    const Trial first = prove_each_shape(device, settings, "default");
    const std::string other_form = device.other_program.substr(device.other_program.find('=') + 1);
    if (!other_form.empty() && first.program != other_form) {
      const Settings other = Settings(settings).assign(device.other_program);
      if (!has_failed(prove_each_shape(device, other, other_form)) && has_failed(first))
        settings = other;
    }
    settings.set(setting::proof.key, "auto");
    add("streams and events", run_trial(invocation_, settings, "streams"));
    // The run that warms up is the one event in so many.
    if (device.inexact.empty()) settings.set(setting::cross_check.key, "1000000000");
    add_speed(device, run_trial(invocation_, settings, "speed", invocation_.paths));
  }

  /// Returns the trial of the shape that suits the device. `form` names the program for a
  /// trial that does not get so far.
  Trial prove_each_shape(const DeviceInfo& device, Settings settings, const std::string& form) {
    Trial of_own_shape;
    for (const std::string_view shape : {"cpu", "gpu"}) {
      Trial trial = run_trial(invocation_, settings.set(setting::launch_shape.key, shape), "proof");
      // A device that was never put to the test must not look sound.
      if (trial.outcome == Trial::Outcome::untried) trial.outcome = Trial::Outcome::failed;
      add(fmt::format("proof, {}, {} shape", trial.program.empty() ? form : trial.program, shape),
          trial);
      if ((shape == "cpu") == (device.kind == DeviceKind::cpu)) of_own_shape = trial;
    }
    return of_own_shape;
  }

  void add_speed(const DeviceInfo& device, Trial trial) {
    if (trial.outcome == Trial::Outcome::passed) {
      trial.reason = fmt::format("{:.3f} ms an event", trial.milliseconds);
      if (host_milliseconds_ > 0)
        trial.reason += fmt::format(", {:.2f} times the CPU backend's speed",
                                    host_milliseconds_ / trial.milliseconds);
      if (device.backend == host_) host_milliseconds_ = trial.milliseconds;
    }
    add("speed", trial);
  }

  void add(const std::string& test, const Trial& trial) {
    if (has_failed(trial)) ++failures_;
    Json entry{{"test", test},
               {"result", result_of(trial)},
               {"remark", trial.reason},
               {"warnings", trial.warnings}};
    if (trial.milliseconds > 0) entry["median_ms"] = trial.milliseconds;
    devices_.back()["tests"].push_back(std::move(entry));
    print_row(label_, test, has_failed(trial) ? "FAILED" : result_of(trial), trial.reason);
    for (const std::string& warning : trial.warnings) {
      if (warned_.insert(label_ + warning).second) print_row(label_, "", "warning", warning);
    }
  }

  /// Of a build's log, the JSON report has the rest.
  void print_row(std::string_view device, std::string_view test, std::string_view result,
                 std::string_view remark) const {
    std::string row = fmt::format("{:12} {:26} {:9} {}", device, test, result,
                                  remark.substr(0, remark.find('\n')));
    row.erase(row.find_last_not_of(' ') + 1);
    print(row + "\n");
  }

  void print(const std::string& text) const {
    if (json_path_ != "-") invocation_.console.print(text);
  }

  void write_json() const {
    if (json_path_.empty()) return;
    const std::string text = one_line({{"program", invocation_.program.program},
                                       {"gpureco", GPURECO_VERSION},
                                       {"system", system_name()},
                                       {"failed_tests", failures_},
                                       {"devices", devices_}}) +
                             "\n";
    json_path_ == "-" ? invocation_.console.print(text) : io::detail::write_file(json_path_, text);
  }

  const Invocation& invocation_;
  const std::string json_path_;
  const std::string host_ = gpureco::detail::host_backend_name(builtin_backends());
  Json devices_ = Json::array();
  std::string label_;  ///< Of the device in hand.
  std::set<std::string> warned_;
  double host_milliseconds_ = 0;
  unsigned failures_ = 0;
};

}  // namespace

ExitCode check_command(const Invocation& invocation) {
  if (invocation.settings.text(option::check_part) != "all") return check_part_command(invocation);
  return Check(invocation).run();
}

}  // namespace gpureco::runner::detail
