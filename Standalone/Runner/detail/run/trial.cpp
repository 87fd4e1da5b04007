#include "Standalone/Runner/detail/run/trial.hpp"

#include <fmt/core.h>

#include <cstring>
#include <nlohmann/json.hpp>

#include "Base/base_settings.hpp"
#include "Standalone/Runner/detail/process/own_program.hpp"

namespace gpureco::runner::detail {
namespace {

constexpr std::string_view marker = "\ntrial: ";
/// The child ends itself if its driver blocks. This is for one that spins.
constexpr std::chrono::minutes longest_trial(10);

/// What the driver or the child's supervisor said last.
std::string last_words(std::string_view output) {
  constexpr std::size_t most = 300;
  io::Texts lines = split_list(output, '\n');
  std::erase_if(lines, [](const std::string& line) { return line.starts_with(marker.substr(1)); });
  return lines.empty() ? "" : ": " + lines.back().substr(0, most);
}

Trial trial_of(const ChildEnd& end) {
  using enum Trial::Outcome;
  const std::optional<Trial> said = Trial::found_in(end.output);
  // A child first says that it has failed, with no reason.
  if (said && (said->outcome != failed || !said->reason.empty())) return *said;
  const std::string words = last_words(end.output);
  if (end.is_overdue)
    return {failed, fmt::format("it took over {} minutes", longest_trial.count())};
  if (end.signal == SIGKILL) return {failed, "its process was killed, perhaps for lack of memory"};
  if (end.signal != 0)
    return {crashed, fmt::format("its driver crashed (SIG{}){}", sigabbrev_np(end.signal), words)};
  return {said ? failed : untried, "its process gave up" + words};
}

}  // namespace

std::string Trial::line() const {
  const auto json =
      nlohmann::ordered_json::array({outcome, reason, program, milliseconds, warnings});
  return fmt::format("{}{}\n", marker,
                     json.dump(-1, ' ', false, nlohmann::json::error_handler_t::replace));
}

std::optional<Trial> Trial::found_in(std::string_view output) try {
  const std::size_t start = output.rfind(marker);
  if (start == std::string_view::npos) return std::nullopt;
  output.remove_prefix(start + marker.size());
  const auto json = nlohmann::ordered_json::parse(output.substr(0, output.find('\n')));
  return Trial{json.at(0).get<Outcome>(), json.at(1).get<std::string>(),
               json.at(2).get<std::string>(), json.at(3).get<double>(),
               json.at(4).get<io::Texts>()};
} catch (const nlohmann::json::exception&) {
  return std::nullopt;
}

Trial run_trial(const Invocation& invocation, Settings settings, std::string_view part,
                const io::Texts& paths) try {
  settings.set(option::check_part.key, part);
  settings.set(setting::inject_fault.key, "none").set(setting::on_failure.key, "fail");
  io::Texts arguments{"check"};
  for (const auto& [key, entry] : settings.entries())
    arguments.push_back(fmt::format("--set={}={}", key, entry.value));
  for (const std::string& path : paths)
    arguments.push_back(path.starts_with('-') ? "./" + path : path);
  const ChildEnd end = run_child(arguments, longest_trial, invocation.supervisor.interruption());
  if (invocation.is_interrupted()) throw Error(ErrorKind::cancelled, "the run was interrupted");
  return trial_of(end);
} catch (const std::system_error& error) {
  return {Trial::Outcome::untried, error.what()};
}

Settings on_device(Settings settings, const DeviceInfo& device) {
  settings.set(setting::backend.key, device.backend).set(setting::device.key, device.id);
  return settings;
}

}  // namespace gpureco::runner::detail
