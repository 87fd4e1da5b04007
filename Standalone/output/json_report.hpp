// The report for programs. docs/standalone.md lists its keys.
#pragma once

#include <string>

#include "Standalone/run/run_report.hpp"

namespace gpureco::standalone {

void write_json_report(const std::string& path, const RunReport& report);

}  // namespace gpureco::standalone
