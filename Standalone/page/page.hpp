// The report as one HTML file that needs nothing else.
#pragma once

#include <span>
#include <string>
#include <string_view>

#include "Standalone/page/scene.hpp"
#include "Standalone/run/run_report.hpp"

namespace gpureco::standalone::page {

/// page.html with its style and scripts, put together by the build.
std::string_view page_template();

void write_page(const std::string& path, const RunReport& report, const tpc::Detector& detector,
                std::span<const Scene> scenes);

}  // namespace gpureco::standalone::page
