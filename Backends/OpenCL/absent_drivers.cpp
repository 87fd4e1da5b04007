#include "Backends/OpenCL/absent_drivers.hpp"

#include <dlfcn.h>
#include <fmt/core.h>

#include <algorithm>
#include <cstdlib>
#include <filesystem>
#include <fstream>

#include "Base/detail/util/text.hpp"

namespace gpureco::opencl {
namespace {

/// As the loader finds them: OCL_ICD_VENDORS names their folder, or one of them.
std::vector<std::filesystem::path> icd_files() {
  const char* const chosen = secure_getenv("OCL_ICD_VENDORS");
  const std::filesystem::path place =
      chosen != nullptr && *chosen != '\0' ? chosen : "/etc/OpenCL/vendors";
  std::error_code ignored;
  std::vector<std::filesystem::path> files(std::filesystem::directory_iterator(place, ignored), {});
  files.push_back(place);
  std::erase_if(files, [](const auto& file) { return file.extension() != ".icd"; });
  std::ranges::sort(files);
  return files;
}

/// Empty if it loads, as one does that the loader has taken, or dropped for want of a device.
std::string load_error(const std::string& library) {
  if (dlopen(library.c_str(), RTLD_LAZY | RTLD_LOCAL) != nullptr) return {};
  return dlerror();
}

}  // namespace

std::vector<std::string> why_drivers_are_absent() {
  std::vector<std::string> reasons;
  for (const std::filesystem::path& file : icd_files()) {
    std::string line;
    std::getline(std::ifstream(file), line);
    const std::string library(detail::trimmed(line));
    const std::string error = library.empty() ? "" : load_error(library);
    if (error.empty()) continue;
    // A process holds one libtbb.so.12, and the first to be loaded is the CPU backend's.
    const bool needs_own_tbb = error.find("undefined symbol: _ZN3tbb") != std::string::npos;
    reasons.push_back(fmt::format(
        "the OpenCL driver of {} does not load: {}{}", file.string(), error,
        needs_own_tbb ? ". It needs a newer oneTBB than this program has loaded; put the folder "
                        "of the driver's own libtbb.so.12 first in LD_LIBRARY_PATH"
                      : ""));
  }
  return reasons;
}

}  // namespace gpureco::opencl
