#include "Standalone/run/field_check.hpp"

#include <fmt/core.h>

#include <cmath>
#include <filesystem>
#include <set>

#include "Standalone/hdf5/conversion.hpp"
#include "Standalone/hdf5/event_file.hpp"
#include "Standalone/qa/truth_files.hpp"
#include "Standalone/settings.hpp"

namespace gpureco::standalone {
namespace {

struct StatedField {
  std::string source;
  double bz = 0;
};

std::string settings_source(const EventEntry& entry) {
  if (!entry.group.empty()) return entry.file;
  return std::filesystem::path(entry.file).replace_filename(hdf5::settings_file);
}

std::optional<StatedField> field_in_settings(const EventEntry& entry) try {
  const std::string source = settings_source(entry);
  const Settings stored = entry.group.empty()
                              ? Settings::from_file(source)
                              : Settings().load_text(hdf5::EventFile(source).settings(), source);
  if (!stored.entries().contains("tpc.bz")) return {};
  return StatedField{source, field_of(stored)};
} catch (const Error&) {
  return {};  // There is no such file, or it is another program's.
}

std::optional<StatedField> field_in_truth(const EventEntry& entry) try {
  const std::optional<qa::TruthFiles> files = qa::find_truth(entry);
  const std::optional<double> bz = files ? qa::read_field(*files) : std::nullopt;
  if (!files || !bz) return {};
  return StatedField{files->particles, *bz};
} catch (const Error&) {
  return {};  // Bad truth matters to QA only.
}

}  // namespace

void warn_of_other_fields(std::span<const EventEntry> entries, const Settings& settings,
                          const Logger& log) {
  // QA reads the truth of every event, and has a warning of its own.
  const bool has_qa = settings.flag(option::qa) || !settings.text(option::report).empty();
  const double own = field_of(settings);
  std::set<std::string> seen;
  for (const EventEntry& entry : entries) {
    if (entry.file.empty() || entry.file == "-" || !seen.insert(settings_source(entry)).second)
      continue;
    std::optional<StatedField> stated = field_in_settings(entry);
    if (!stated && !has_qa) stated = field_in_truth(entry);
    if (!stated || std::abs(stated->bz - own) < qa::field_tolerance) continue;
    log.warning(fmt::format("{} was written with --bz={}, and this run has --bz={}", stated->source,
                            stated->bz, own));
  }
}

}  // namespace gpureco::standalone
