// The report for programs. docs/command-line.md lists its keys.
#pragma once

#include <nlohmann/json_fwd.hpp>
#include <string>

#include "Standalone/Runner/detail/run/run_report.hpp"

namespace gpureco::runner::detail {

void write_json_report(const std::string& path, const RunReport& report);

/// All of the report but its events, and one of those.
nlohmann::ordered_json head_json(const RunReport& report);
nlohmann::ordered_json event_json(const Program& program, const EventRecord& event);

/// Replaces what is not UTF-8, as a file's name may be.
std::string one_line(const nlohmann::ordered_json& json);
/// In quotes, with escapes.
std::string json_string(std::string_view text);

}  // namespace gpureco::runner::detail
