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
  /// One seed gives unrelated numbers for each.
  enum Purpose : std::uint64_t { particles, electronics, field, ions, gains };

  explicit Random(std::uint64_t seed, Purpose purpose = particles)
      : engine_(seed + purpose * 0x9e3779b97f4a7c15) {}

  /// In (0, 1), so that its logarithm is finite.
  double uniform() { return (static_cast<double>(engine_() >> 12) + 0.5) * 0x1p-52; }
  double uniform(double low, double high) { return low + (high - low) * uniform(); }
  double angle() { return uniform(0, 2 * std::numbers::pi); }
  bool chance(double probability) { return uniform() < probability; }
  std::size_t index(std::size_t count) { return engine_() % count; }

  double exponential(double mean) { return -mean * std::log(uniform()); }

  /// It takes `mean` steps, and `mean` must be under 700.
  unsigned poisson(double mean) {
    unsigned count = 0;
    for (double left = std::exp(mean) * uniform(); left > 1; left *= uniform()) ++count;
    return count;
  }

  double normal(double sigma) {
    const double radius = std::sqrt(-2 * std::log(uniform()));
    return sigma * radius * std::cos(angle());
  }

 private:
  std::mt19937_64 engine_;
};

}  // namespace gpureco::tpc::app
