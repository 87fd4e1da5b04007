#include "toy_detector.hpp"

#include <cmath>
#include <map>
#include <numbers>
#include <random>

namespace pixels {

constexpr int pixels_in_u = 320;
constexpr int pixels_in_v = 1280;
constexpr float pitch = 0.05F;  // mm

std::vector<Placement> toy_barrel() {
  constexpr int staves = 12;
  constexpr float radius = 32;  // mm
  std::vector<Placement> modules;
  for (int stave = 0; stave < staves; ++stave) {
    const float angle = 2 * std::numbers::pi_v<float> * static_cast<float>(stave) / staves;
    const float c = std::cos(angle);
    const float s = std::sin(angle);
    for (const float z : {-2.0F, -1.0F, 0.0F, 1.0F}) {
      modules.push_back({{radius * c, radius * s, z * pixels_in_v * pitch},
                         {-pitch * s, pitch * c, 0},
                         {0, 0, pitch}});
    }
  }
  return modules;
}

gpureco::io::Table toy_event(std::span<const Placement> modules, std::size_t particles,
                             std::uint64_t seed) {
  std::mt19937_64 random(seed);
  const auto below = [&](std::size_t limit) { return static_cast<u32>(random() % limit); };
  std::map<std::array<u32, 3>, float> fired;
  for (std::size_t particle = 0; particle < particles; ++particle) {
    std::array cell = {below(modules.size()), below(pixels_in_u), below(pixels_in_v)};
    if (std::isnan(modules[cell[0]].origin[0])) continue;
    for (u32 length = 1 + below(6); length > 0; --length) {
      fired[cell] += static_cast<float>(1 + below(64)) / 64;
      cell = {cell[0], cell[1] + below(2), cell[2] + 1};
    }
  }
  std::vector<u32> module;
  std::vector<u16> u, v;
  std::vector<float> charge;
  for (const auto& [cell, sum] : fired) {
    module.push_back(cell[0]);
    u.push_back(static_cast<u16>(cell[1]));
    v.push_back(static_cast<u16>(cell[2]));
    charge.push_back(sum);
  }
  return {{{"module", module}, {"u", u}, {"v", v}, {"charge", charge}}};
}

}  // namespace pixels
