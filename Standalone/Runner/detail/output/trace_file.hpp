// The timeline of a run, in the Trace Event Format, which Perfetto opens.
#pragma once

#include <string>

#include "Standalone/Runner/detail/run/run_report.hpp"

namespace gpureco::runner::detail {

/// Each rank is a process and each stream a thread, on which the steps enclose their kernels and
/// transfers.
void write_trace(const std::string& path, const RunReport& report);

/// Says what the trace lacks because of its limit; empty if it is whole.
std::string trace_gap(const RunReport& report);

}  // namespace gpureco::runner::detail
