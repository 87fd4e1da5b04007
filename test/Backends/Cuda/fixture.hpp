// A Reconstruction on the stand-in for NVIDIA's driver.
#pragma once

#include <optional>

#include "test/Backends/Cuda/driver/script.hpp"
#include "test/Backends/line_chain.hpp"
#include "test/support/environment.hpp"

namespace gpureco::test {

class OnStandIn : public testing::Test {
 protected:
  OnStandIn() { settings.set("backend", "cuda").set("memory.initial", "256K").set("proof", "off"); }

  nvidia::Card& card() { return script.cards[0]; }

  /// Plays the script from its start.
  Reconstruction& start() {
    rec.reset();
    warnings.clear();
    nvidia::play(script);
    return rec.emplace(settings, [this](LogLevel level, std::string_view message) {
      if (level == LogLevel::warning) warnings.append(message).append("\n");
    });
  }

  std::string refusal(ErrorKind kind) {
    return message_of(kind, [&] { run_event(start()); });
  }

  static long calls_of(const std::string& function) { return nvidia::record().calls[function]; }

  nvidia::Script script;
  Settings settings;
  std::string warnings;
  std::optional<Reconstruction> rec;
};

}  // namespace gpureco::test
