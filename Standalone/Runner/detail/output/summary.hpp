// The report for people.
#pragma once

#include <string>

#include "Standalone/Runner/detail/run/run_report.hpp"

namespace gpureco::runner::detail {

/// What the workflow's analyses have to say.
std::string findings_of(const RunReport& report);

/// The table of kernel times, then counts, throughput, latency and memory.
std::string summary_of(const RunReport& report);

}  // namespace gpureco::runner::detail
