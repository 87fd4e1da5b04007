// The report for people.
#pragma once

#include <string>

#include "Standalone/run/run_report.hpp"

namespace gpureco::standalone {

/// The figures that --qa asks for; else empty.
std::string qa_summary_of(const RunReport& report);

/// The table of kernel times, then counts, throughput, latency and memory.
std::string summary_of(const RunReport& report);

}  // namespace gpureco::standalone
