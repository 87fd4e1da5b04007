// The timeline of a run, in the Trace Event Format, which Perfetto opens.
#pragma once

#include <string>

#include "Standalone/run/run_report.hpp"

namespace gpureco::standalone {

/// Each stream is a thread, on which the steps enclose their kernels and transfers.
void write_trace(const std::string& path, const DeviceReport& device);

/// Says what the trace lacks because of its limit; empty if it is whole.
std::string trace_gap(const DeviceReport& device);

}  // namespace gpureco::standalone
