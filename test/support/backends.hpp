// Runs a suite on every backend. Give gpureco_add_test the option EVERY_BACKEND, and write:
//
//     using Sort = gpureco::test::BackendTest;
//     GPURECO_ON_EVERY_BACKEND(Sort);
//     TEST_P(Sort, IsStable) { Reconstruction rec(settings({"timers=off"})); ... }
#pragma once

#include <gtest/gtest.h>

#include <algorithm>
#include <cstdlib>
#include <ostream>
#include <string>
#include <vector>

#include "Base/registry.hpp"
#include "test/support/environment.hpp"

namespace gpureco::test {

struct Variant {
  std::string name;
  std::string backend;
  std::vector<std::string> assignments;
};

inline std::ostream& operator<<(std::ostream& out, const Variant& variant) {
  return out << variant.name;
}

/// A process holds one PoCL, so the variant that needs another than the system's runs alone. So
/// does the one for which CTest puts the stand-in for NVIDIA's driver on LD_LIBRARY_PATH.
/// cmake/gpureco_add_test.cmake has the same names. Each names its shape, or `debug.guards` would
/// take the vector lanes away.
inline std::vector<Variant> variants() {
  if (std::getenv("GPURECO_TEST_SPIRV") != nullptr) {
    return {{"spirv", "opencl", {"opencl.program=spirv", "launch.shape=cpu"}}};
  }
  if (std::getenv("GPURECO_TEST_CUDA") != nullptr) return {{"cuda", "cuda", {}}};
  return {{"cpu_1_thread", "cpu", {"threads=1", "launch.shape=cpu"}},
          {"cpu_2_threads", "cpu", {"threads=2", "launch.shape=cpu"}},
          {"opencl", "opencl", {"opencl.program=source", "launch.shape=cpu"}},
          {"opencl_gpu_shape", "opencl", {"opencl.program=source", "launch.shape=gpu"}}};
}

inline Settings settings_of(const Variant& variant, const std::vector<std::string>& more = {}) {
  Settings settings;
  // Else a GPU would choose these two.
  settings.set("backend", variant.backend).set("in_flight", "1").set("batch", "1");
  for (const std::string& assignment : variant.assignments) settings.assign(assignment);
  for (const std::string& assignment : more) settings.assign(assignment);
  return settings;
}

/// Empty if the variant has a usable device.
inline std::string why_unusable(const Variant& variant) {
  if (variant.name == "spirv") {
    const auto vendors = source_path(".deps/pocl/etc/OpenCL/vendors");
    if (std::filesystem::exists(vendors)) setenv("OCL_ICD_VENDORS", vendors.c_str(), 1);
  }
  return builtin_backends().devices(settings_of(variant)).at(0).unusable;
}

class BackendTest : public testing::TestWithParam<Variant> {
 protected:
  /// Those of the variant, and then "key=value" assignments.
  static Settings settings(const std::vector<std::string>& more = {}) {
    return settings_of(GetParam(), more);
  }
  static bool on_cpu_backend() { return GetParam().backend == "cpu"; }

  void SetUp() override {
    const std::string obstacle = why_unusable(GetParam());
#ifndef __x86_64__
    if (!obstacle.empty() && GetParam().name == "spirv") GTEST_SKIP() << obstacle;
#endif
    GPURECO_SKIP_UNLESS(obstacle.empty(), "no device for " + GetParam().name + ": " + obstacle);
  }
};

}  // namespace gpureco::test

/// `suite` is `BackendTest` under another name, or derives from it.
#define GPURECO_ON_EVERY_BACKEND(suite)                                                       \
  INSTANTIATE_TEST_SUITE_P(EveryBackend, suite, testing::ValuesIn(gpureco::test::variants()), \
                           testing::PrintToStringParamName())
