#include "Standalone/run/selection.hpp"

#include <fmt/core.h>

#include "Standalone/input/event_list.hpp"
#include "Standalone/run/field_check.hpp"
#include "Standalone/settings.hpp"

namespace gpureco::standalone {
namespace {

std::vector<EventEntry> all_events(const Invocation& invocation, const InputOptions& options) {
  const Settings& settings = invocation.settings;
  const auto simulated = static_cast<std::size_t>(settings.integer(option::simulate));
  if (invocation.paths.empty() == (simulated == 0)) {
    throw Error(ErrorKind::usage, simulated == 0
                                      ? "give files or folders of events, or try --simulate 5"
                                      : "give either files of events or --simulate, not both");
  }
  if (simulated == 0) return list_events(invocation.paths, options, invocation.log);
  return simulated_events(simulated, static_cast<u64>(settings.integer(option::seed)),
                          simulation_options(settings), options);
}

void cut(std::vector<EventEntry>& entries, std::int64_t first, std::int64_t count) {
  if (first >= std::ssize(entries)) {
    throw Error(ErrorKind::usage,
                fmt::format("--first is {}, but the events are numbered from 0 to {}", first,
                            std::ssize(entries) - 1));
  }
  entries.erase(entries.begin(), entries.begin() + first);
  if (count > 0 && count < std::ssize(entries)) entries.resize(static_cast<std::size_t>(count));
}

}  // namespace

Selection select_events(const Invocation& invocation) {
  const Settings& settings = invocation.settings;
  Selection selection{input_options(settings), {}, invocation.settings_files};
  selection.entries = all_events(invocation, selection.options);
  selection.inputs.push_back(settings.text(option::detector));
  for (const EventEntry& entry : selection.entries) {
    const bool is_new = !entry.file.empty() && entry.file != selection.inputs.back();
    if (is_new) selection.inputs.push_back(entry.file);
  }
  cut(selection.entries, settings.integer(option::first), settings.integer(option::count));
  warn_of_other_fields(selection.entries, settings, invocation.log);
  return selection;
}

Selection unread_paths(const Invocation& invocation) {
  Selection selection{input_options(invocation.settings), {}, invocation.settings_files};
  selection.inputs.push_back(invocation.settings.text(option::detector));
  for (const std::string& path : invocation.paths) {
    const std::string stem = classify(path).stem;
    selection.entries.push_back({stem.empty() ? path : stem, path, {}});
    selection.inputs.push_back(path);
  }
  return selection;
}

void preload(std::span<EventEntry> entries, const Invocation& invocation) {
  if (!invocation.settings.flag(option::preload)) return;
  for (EventEntry& entry : entries) {
    if (invocation.supervisor.interruption().stop_requested()) return;
    try {
      entry.load = [event = entry.load()] { return event; };
    } catch (const Error& error) {
      entry.load = [error]() -> InputEvent { throw error; };
    }
  }
}

}  // namespace gpureco::standalone
