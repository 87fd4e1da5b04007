#include <fmt/core.h>

#include <algorithm>
#include <filesystem>

#include "Base/base_settings.hpp"
#include "Standalone/cli/command.hpp"
#include "Standalone/run/selection.hpp"
#include "Standalone/run/tracker.hpp"
#include "Standalone/settings.hpp"

namespace gpureco::standalone {
namespace {

/// A side that fell back in silence would be compared with the CPU's own results.
Settings without_fallback(Settings settings) {
  return std::move(settings.set(setting::on_failure.key, "fail"));
}

/// Without --backend it is the CPU, and --device is meant for the second side.
Settings first_side(Settings settings) {
  if (settings.text(setting::backend) == "auto") {
    settings.set(setting::backend.key, "cpu").set(setting::device.key, "");
  }
  return without_fallback(settings);
}

[[noreturn]] void refuse_side(const std::string& against) {
  std::string names;
  const BackendRegistry backends = builtin_backends();
  for (const BackendEntry& backend : backends.entries()) {
    names.append(names.empty() ? "" : ", ").append(backend.name);
  }
  throw Error(ErrorKind::usage,
              fmt::format("--against {} is no backend ({}), no settings file and no KEY=VALUE",
                          against, names));
}

void check_same_events(const Settings& first, const Settings& second) {
  for (const SettingsTable table : binary_tables()) {
    for (const Setting& setting : table) {
      if (!setting.key.starts_with("input.") && !setting.key.starts_with("simulation.")) continue;
      if (canonical_value(first, setting) == canonical_value(second, setting)) continue;
      throw Error(ErrorKind::usage,
                  fmt::format("--against cannot change {}, because both sides get the same events",
                              setting.key));
    }
  }
}

Settings second_side(const Settings& given) {
  const bool first_has_device = given.text(setting::backend) != "auto";
  Settings settings = first_side(given).set(setting::device.key, given.text(setting::device));
  std::string against = settings.text(option::against);
  if (against.empty()) against = settings.text(setting::backend) == "cpu" ? "opencl" : "cpu";
  if (std::ranges::count(builtin_backends().entries(), against, &BackendEntry::name) > 0) {
    settings.set(setting::backend.key, against, "--against");
    if (first_has_device) settings.set(setting::device.key, "");
  } else if (against.find('=') != std::string::npos) {
    for (const std::string& assignment : split_list(against))
      settings.assign(assignment, "--against");
  } else {
    if (!std::filesystem::exists(against)) refuse_side(against);
    settings.load_file(against);
  }
  settings.check(all_tables());
  check_same_events(given, settings);
  return without_fallback(settings);
}

void warn_of_unused_outputs(const Invocation& invocation) {
  for (const Setting& output :
       {option::output, option::json, option::report, option::trace, option::qa}) {
    if (canonical_value(invocation.settings, output) == output.preset) continue;
    invocation.log.warning(fmt::format("--{} has no effect on compare", output.option));
  }
}

std::string side_name(const Tracker& side) {
  const Reconstruction& rec = side.rec();
  return fmt::format("{} (backend {}, program {})", rec.device().name, rec.device().backend,
                     rec.program());
}

class Comparison {
 public:
  Comparison(const Invocation& invocation, const tpc::Detector& detector)
      : invocation_(invocation),
        first_(invocation, first_side(invocation.settings), detector),
        second_(invocation, second_side(invocation.settings), detector) {
    invocation.supervisor.device_is_ready();
    tell(fmt::format("First:  {}\nSecond: {}\n", side_name(first_), side_name(second_)));
  }

  ExitCode run(std::span<const EventEntry> entries) {
    for (const EventEntry& entry : entries) {
      if (invocation_.supervisor.interruption().stop_requested()) return ExitCode::interrupted;
      if (first_.rec().failure() || second_.rec().failure()) break;
      load_and_compare(entry);
    }
    tell(fmt::format("{} of {} events are identical\n", identical_, entries.size()));
    if (identical_ == entries.size()) return ExitCode::done;
    return loaded_ == 0 ? ExitCode::bad_usage : ExitCode::events_failed;
  }

 private:
  void load_and_compare(const EventEntry& entry) try {
    compare(entry, entry.load());
  } catch (const Error& error) {
    invocation_.log.error(error.what());
  }

  void compare(const EventEntry& entry, const InputEvent& input) try {
    ++loaded_;
    const tpc::Tracks first = first_.wait(first_.submit(input, {.keep_steps = true}));
    const tpc::Tracks second = second_.wait(second_.submit(input, {.keep_steps = true}));
    if (const auto difference = first_difference(first.results(), second.results())) {
      return invocation_.console.print(
          fmt::format("{}: {}\n", entry.name, difference->description));
    }
    ++identical_;
    tell(fmt::format("{}: identical in every step, {} tracks\n", entry.name, first.size()));
  } catch (const Error& error) {
    invocation_.log.error(fmt::format("{}: {}", entry.name, error.what()));
  }

  void tell(const std::string& text) const {
    if (!invocation_.settings.flag(option::quiet)) invocation_.console.print(text);
  }

  const Invocation& invocation_;
  Tracker first_;
  Tracker second_;
  std::size_t loaded_ = 0;
  std::size_t identical_ = 0;
};

}  // namespace

ExitCode compare_command(const Invocation& invocation) {
  warn_of_unused_outputs(invocation);
  Selection selection = select_events(invocation);
  preload(selection.entries, invocation);
  return Comparison(invocation, *selection.options.detector).run(selection.entries);
}

}  // namespace gpureco::standalone
