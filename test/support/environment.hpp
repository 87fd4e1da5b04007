// What a test needs from the machine around it.
#pragma once

#include <gtest/gtest.h>

#include <cstdlib>
#include <filesystem>
#include <fstream>
#include <sstream>
#include <stdexcept>
#include <string>
#include <string_view>

// PoCL does not free all that its compiler allocates, nor glibc its copy of LOCPATH. The test
// driver counts the OpenCL backend's handles.
extern "C" [[gnu::used]] inline const char* __lsan_default_suppressions() {
  return "leak:libpocl\nleak:libLLVM\nleak:libclang-cpp\nleak:argz_add_sep\n";
}

namespace gpureco::test {

inline bool skips_fail() {
  const char* value = std::getenv("GPURECO_NO_SKIPS");
  return value != nullptr && std::string_view(value) == "1";
}

/// A path in the checkout.
inline std::filesystem::path source_path(const std::string& relative) {
  return std::filesystem::path(GPURECO_SOURCE_DIR) / relative;
}

/// A path in the folder of reference data beside the checkout, which may be absent.
inline std::filesystem::path shared_path(const std::string& relative) {
  return source_path("../shared") / relative;
}

inline std::string read_file(const std::filesystem::path& path) {
  const std::ifstream stream(path, std::ios::binary);
  if (!stream) throw std::runtime_error("cannot read " + path.string());
  std::ostringstream text;
  text << stream.rdbuf();
  return text.str();
}

/// A fresh folder that goes with this object.
class ScratchFolder {
 public:
  ScratchFolder() {
    std::string name = std::filesystem::temp_directory_path() / "gpureco-test-XXXXXX";
    if (::mkdtemp(name.data()) == nullptr) throw std::runtime_error("cannot create " + name);
    path_ = name;
  }
  ScratchFolder(const ScratchFolder&) = delete;
  ScratchFolder& operator=(const ScratchFolder&) = delete;
  ~ScratchFolder() {
    std::error_code ignored;
    std::filesystem::remove_all(path_, ignored);
  }

  [[nodiscard]] std::string path(const std::string& name = "") const { return path_ / name; }

  /// Creates the file, and the folders above it. Returns its path.
  std::string write(const std::string& name, std::string_view content) {
    std::filesystem::create_directories((path_ / name).parent_path());
    std::ofstream(path_ / name, std::ios::binary) << content;
    return path(name);
  }

 private:
  std::filesystem::path path_;
};

}  // namespace gpureco::test

/// Skips the test for want of something. With GPURECO_NO_SKIPS=1 it fails instead.
#define GPURECO_SKIP_UNLESS(condition, reason)                                 \
  do {                                                                         \
    if (condition) break;                                                      \
    if (::gpureco::test::skips_fail()) FAIL() << "may not skip: " << (reason); \
    GTEST_SKIP() << (reason);                                                  \
  } while (false)

#define GPURECO_NEEDS_SHARED(relative)                                                 \
  GPURECO_SKIP_UNLESS(std::filesystem::exists(::gpureco::test::shared_path(relative)), \
                      std::string("../shared/") + (relative) + " is absent")
