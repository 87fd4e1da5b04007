#include <fmt/core.h>

#include <algorithm>
#include <filesystem>

#include "Base/base_settings.hpp"
#include "Standalone/Runner/detail/commands/command.hpp"
#include "Standalone/Runner/detail/run/selection.hpp"
#include "Standalone/Runner/detail/run/supervised_chain.hpp"

namespace gpureco::runner::detail {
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

void check_same_events(const Program& program, const Settings& first, const Settings& second) {
  const auto check = [&](const Setting& setting) {
    if (canonical_value(first, setting) == canonical_value(second, setting)) return;
    throw Error(ErrorKind::usage,
                fmt::format("--against cannot change {}, because both sides get the same events",
                            setting.key));
  };
  std::ranges::for_each(program.file_settings, check);
  std::ranges::for_each(program.simulation_settings, check);
  for (const Setting& setting : program.own_settings()) {
    if (section_of(setting) == "input" || setting.key == option::seed.key) check(setting);
  }
}

Settings second_side(const Program& program, const Settings& given) {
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
  settings.check(program.all_tables());
  check_same_events(program, given, settings);
  return without_fallback(settings);
}

void warn_of_unused_outputs(const Invocation& invocation) {
  for (const Setting& output :
       {option::output, option::json, option::report, option::trace, option::qa}) {
    if (canonical_value(invocation.settings, output) == output.preset) continue;
    invocation.log.warning(fmt::format("--{} has no effect on compare", output.option));
  }
}

std::string side_name(const SupervisedChain& side) {
  const Reconstruction& rec = side.rec();
  return fmt::format("{} (backend {}, program {})", rec.device().name, rec.device().backend,
                     rec.program());
}

class Comparison {
 public:
  Comparison(const Invocation& invocation, const Selection& selection, const Settings& second)
      : invocation_(invocation),
        selection_(selection),
        second_workflow_(invocation.program.make_workflow(second)),
        first_(invocation, first_side(invocation.settings), selection.workflow()),
        second_(invocation, second, *second_workflow_) {
    invocation.supervisor.device_is_ready();
    tell(fmt::format("First:  {}\nSecond: {}\n", side_name(first_), side_name(second_)));
  }

  ExitCode run() {
    const std::size_t events = selection_.events().size();
    for (std::size_t event = 0; event < events; ++event) {
      if (invocation_.is_interrupted()) return ExitCode::interrupted;
      if (first_.rec().failure() || second_.rec().failure()) break;
      load_and_compare(event);
    }
    tell(fmt::format("{} of {} events are identical\n", identical_, events));
    if (identical_ == events) return ExitCode::done;
    return loaded_ == 0 ? ExitCode::bad_usage : ExitCode::events_failed;
  }

 private:
  void load_and_compare(std::size_t event) try {
    compare(*selection_.load(event));
  } catch (const Error& error) {
    invocation_.log.error(error.what());
  }

  void compare(const Input& input) try {
    ++loaded_;
    const Results first = first_.run(input, {.keep_steps = true});
    const Results second = second_.run(input, {.keep_steps = true});
    if (const auto difference = first_difference(first, second)) {
      return invocation_.console.print(
          fmt::format("{}: {}\n", input.name, difference->description));
    }
    ++identical_;
    tell(fmt::format("{}: identical in every step, {} {}\n", input.name,
                     selection_.workflow().output(input, first).table.rows(),
                     invocation_.program.layout.output.name));
  } catch (const Error& error) {
    invocation_.log.error(fmt::format("{}: {}", input.name, error.what()));
  }

  void tell(const std::string& text) const {
    if (!invocation_.settings.flag(option::quiet)) invocation_.console.print(text);
  }

  const Invocation& invocation_;
  const Selection& selection_;
  const std::unique_ptr<const Workflow> second_workflow_;
  SupervisedChain first_;
  SupervisedChain second_;
  std::size_t loaded_ = 0;
  std::size_t identical_ = 0;
};

}  // namespace

ExitCode compare_command(const Invocation& invocation) {
  warn_of_unused_outputs(invocation);
  Selection selection(invocation);
  selection.list(invocation.log);
  selection.preload();
  return Comparison(invocation, selection, second_side(invocation.program, invocation.settings))
      .run();
}

}  // namespace gpureco::runner::detail
