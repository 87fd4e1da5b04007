#include "toy_collision.hpp"

#include <cmath>
#include <complex>
#include <numbers>
#include <random>

namespace vertex {
namespace {

namespace tpc = gpureco::tpc;
using gpureco::u16;

constexpr float resolution = 0.05F;      // cm
constexpr float max_curvature = 0.001F;  // 1/cm; 1.5 GeV/c at 0.5 T

/// In the frame of its sector, whose x axis points outward.
struct Helix {
  unsigned sector;
  float z;
  float phi;
  float curvature;
  float tan_lambda;
};

void add_clusters(const tpc::Detector& detector, const Helix& helix, std::mt19937& random,
                  std::vector<tpc::Cluster>& clusters) {
  const float degrees = detector.first_sector_angle + 360.0F * helix.sector / detector.sectors;
  const auto to_global = std::polar(1.0F, degrees * std::numbers::pi_v<float> / 180);
  std::normal_distribution<float> smear(0, resolution);
  for (u16 row = 0; const auto& pad_row : detector.rows) {
    const float x = pad_row.x;
    const float phi = std::asin(std::sin(helix.phi) + helix.curvature * x);
    const float y = x * std::tan((helix.phi + phi) / 2) + smear(random);
    const float z = helix.z + helix.tan_lambda * std::hypot(x, y) + smear(random);
    if (std::abs(y) > pad_row.half_width()) return;
    const auto global = std::complex(x, y) * to_global;
    const auto sector = static_cast<u16>(helix.sector + (z > 0 ? 0 : detector.sectors));
    clusters.push_back({global.real(), global.imag(), z, sector, row++});
  }
}

}  // namespace

std::vector<tpc::Cluster> toy_collision(const tpc::Detector& detector, float z,
                                        unsigned particles) {
  std::mt19937 random(particles);
  std::uniform_real_distribution<float> either_way(-1, 1);
  std::vector<tpc::Cluster> clusters;
  for (unsigned particle = 0; particle < particles; ++particle) {
    const Helix helix{.sector = particle % detector.sectors,
                      .z = z,
                      .phi = 0.08F * either_way(random),
                      .curvature = max_curvature * either_way(random),
                      .tan_lambda = 0.8F * either_way(random)};
    add_clusters(detector, helix, random, clusters);
  }
  return clusters;
}

}  // namespace vertex
