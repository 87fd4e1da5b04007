// The report as one HTML file that needs nothing else.
#pragma once

#include "Standalone/Runner/detail/run/run_report.hpp"

namespace gpureco::runner::detail {

void write_page(const std::string& path, const RunReport& report);

}  // namespace gpureco::runner::detail
