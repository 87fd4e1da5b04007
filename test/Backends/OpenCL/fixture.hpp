// A Reconstruction on the test driver.
#pragma once

#include <mutex>
#include <optional>
#include <string>
#include <vector>

#include "test/Backends/OpenCL/driver/script.hpp"
#include "test/Backends/line_chain.hpp"
#include "test/support/environment.hpp"

namespace gpureco::test {

class OnTestDriver : public testing::Test {
 protected:
  OnTestDriver() {
    driver::install();
    settings.set("backend", "opencl").set("memory.initial", "256K");
    settings.set("proof", "off");  // Most scripts run no kernel.
    settings.set("opencl.cache_folder", cache.path());
  }

  driver::Device& device() { return script.platforms[0][0]; }

  /// Plays the script from its start.
  Reconstruction& start() {
    rec.reset();
    driver::play(script);
    return rec.emplace(settings, [this](LogLevel level, std::string_view message) {
      if (level == LogLevel::warning) warnings.append(message).append("\n");
    });
  }

  std::vector<DeviceInfo> list() {
    driver::play(script);
    return builtin_backends().devices(settings);
  }

  ScratchFolder cache;
  driver::Script script;
  Settings settings;
  std::string warnings;
  std::optional<Reconstruction> rec;
};

}  // namespace gpureco::test
