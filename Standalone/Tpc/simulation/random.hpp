#pragma once

#include <cmath>
#include <cstddef>
#include <cstdint>
#include <numbers>
#include <random>

namespace gpureco::tpc::app {

/// The standard fixes the engine's numbers but not its distributions', so those are spelled out.
class Random {
 public:
  explicit Random(std::uint64_t seed) : engine_(seed) {}

  /// In (0, 1), so that its logarithm is finite.
  double uniform() { return (static_cast<double>(engine_() >> 12) + 0.5) * 0x1p-52; }
  double uniform(double low, double high) { return low + (high - low) * uniform(); }
  double angle() { return uniform(0, 2 * std::numbers::pi); }
  bool chance(double probability) { return uniform() < probability; }
  std::size_t index(std::size_t count) { return engine_() % count; }

  double normal(double sigma) {
    const double radius = std::sqrt(-2 * std::log(uniform()));
    return sigma * radius * std::cos(angle());
  }

 private:
  std::mt19937_64 engine_;
};

}  // namespace gpureco::tpc::app
