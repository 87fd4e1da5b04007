// The report as one HTML file that needs nothing else.
#pragma once

#include "Standalone/Runner/detail/run/run_report.hpp"

namespace gpureco::runner::detail {

void write_page(const std::string& path, const RunReport& report);

/// The same page with only a workflow's sections filled in, from the JSON object `data`.
std::string page_of(const Page& added, const std::string& data);

}  // namespace gpureco::runner::detail
