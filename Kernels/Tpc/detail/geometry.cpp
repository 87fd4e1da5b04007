#include "Kernels/Tpc/detail/geometry.hpp"

#include <algorithm>
#include <cmath>
#include <numbers>

#include "Base/kernel/dialect.h"

namespace gpureco::tpc::detail {
namespace {

constexpr double highland_energy = 0.0136;      // GeV
constexpr double bethe_factor = 0.307075e-3;    // GeV cm^2/mol
constexpr double electron_mass = 0.51099895e6;  // eV

/// The grid reaches this many times as far as the detector.
constexpr double grid_margin = 1.1;

ErrorModel variances_of(const ClusterError& error) {
  return {error.base * error.base, error.diffusion * error.diffusion,
          error.angular * error.angular};
}

/// The term of the charge takes the place of that of the drift.
ClusterError error_in_frames(const FrameClusterError& error, const ClusterError& otherwise,
                             const Detector& detector) {
  if (error.base == 0) return otherwise;
  return {error.base, error.charge / std::sqrt(reference_charge * detector.drift_length),
          error.angular};
}

/// Detectors that differ little get the same cuts.
float rounded(double value, int digits) {
  const double unit = std::pow(10.0, std::floor(std::log10(value)) + 1 - digits);
  return static_cast<float>(std::round(value / unit) * unit);
}

/// A time frame piles up collisions, and its errors are those of a weak cluster. So chance matches
/// are likelier there.
Cuts cuts_for(const Detector& detector, bool is_continuous) {
  const auto worst = [&](const ClusterError& error) {
    return std::hypot(error.base, error.diffusion * std::sqrt(detector.drift_length));
  };
  const float error = rounded(std::max(worst(detector.error_y), worst(detector.error_z)), 1);
  const float radius = rounded(detector.rows.back().x, 2);
  const auto square = [](float x) { return x * x; };
  return {.seed_curvature = 1 / radius,
          .seed_position_variance = square(2 * error),
          .steepest_sin_phi = 0.98F,
          .widest_search_variance = square(20 * error),
          .search_chi2_share = is_continuous ? 0.6F : 1.0F,
          .trusted_chi2 = 12,
          .pad_edge_margin = 5 * error,
          .twin_distance = 14 * error,
          .max_separation = 100 * error,
          .min_exchange_chi2 = 10,
          .break_chi2 = 22,
          .fused_chi2 = 16,
          .min_held_share = 0.7F,
          .edge_drift = detector.drift_length / 50,
          .electrode_gap = 0.08F * detector.drift_length,
          .curler_reach = 1.15F * detector.rows.back().x,
          .max_sideways_miss = 6 * radius / 125,
          .max_z_miss = 6 * radius / 125,
          .max_overlap = radius / 50,
          .max_gap = 4 * radius / 5,
          .max_tan_lambda_difference = 0.2F,
          .min_cos_half_turn = 0.35F,
          .wall_chi2 = is_continuous ? 18.0F : 12.0F,
          .sagitta_error = 3 * error,
          .prior_position_variance = square(10 * error),
          .prior_sagitta = 30 * error};
}

void set_material(Geometry& geometry, const Detector& detector) {
  const Gas& gas = detector.gas;
  const double kick = highland_energy * highland_energy;
  geometry.gas_scattering = static_cast<float>(kick / gas.radiation_length);
  geometry.wall_scattering = static_cast<float>(kick * detector.inner_material);
  geometry.gas_stopping = static_cast<float>(bethe_factor * gas.z_over_a * gas.density);
  geometry.gas_logarithm = static_cast<float>(std::log(2 * electron_mass / gas.mean_excitation));
}

void set_wedges(Geometry& geometry, const Detector& detector) {
  const double wedge_angle = 2 * std::numbers::pi / detector.sectors;
  geometry.wedges = detector.sectors;
  geometry.padded_sectors = (2 * detector.sectors + max_lanes - 1) / max_lanes * max_lanes;
  geometry.border_slope = static_cast<float>(std::tan(wedge_angle / 2));
  for (u32 wedge = 0; wedge < geometry.wedges; ++wedge) {
    const double alpha = detector.first_sector_angle * std::numbers::pi / 180 + wedge * wedge_angle;
    geometry.alpha[wedge] = static_cast<float>(alpha);
    geometry.cos_alpha[wedge] = static_cast<float>(std::cos(alpha));
    geometry.sin_alpha[wedge] = static_cast<float>(std::sin(alpha));
  }
}

void set_rows(Geometry& geometry, const Detector& detector) {
  geometry.rows = static_cast<u32>(detector.rows.size());
  float widest = detector.rows.back().x * geometry.border_slope;
  for (u32 row = 0; row < geometry.rows; ++row) {
    geometry.row_x[row] = detector.rows[row].x;
    geometry.row_half_width[row] = detector.rows[row].half_width();
    geometry.pad_length[row] = detector.rows[row].pad_length;
    geometry.pad_width[row] = detector.rows[row].pad_width;
    widest = std::max(widest, geometry.row_half_width[row]);
  }
  geometry.x_unit = static_cast<float>(grid_margin * detector.rows.back().x / (1 << x_bits));
  geometry.y_unit = static_cast<float>(2 * grid_margin * widest / (1 << point_bits));
  geometry.z_unit = static_cast<float>(2 * grid_margin * detector.drift_length / (1 << point_bits));
}

}  // namespace

Geometry geometry_of(const Detector& described, ReadoutKind readout) {
  Detector detector = described;
  Geometry geometry{};
  if (readout == ReadoutKind::continuous) {
    geometry.is_continuous = 1;
    geometry.usual_width_y = detector.frame_error_y.width;
    geometry.usual_width_z = detector.frame_error_z.width;
    detector.error_y = error_in_frames(detector.frame_error_y, detector.error_y, detector);
    detector.error_z = error_in_frames(detector.frame_error_z, detector.error_z, detector);
  }
  geometry.drift_length = detector.drift_length;
  geometry.cuts = cuts_for(detector, readout == ReadoutKind::continuous);
  geometry.error_y = variances_of(detector.error_y);
  geometry.error_z = variances_of(detector.error_z);
  set_material(geometry, detector);
  set_wedges(geometry, detector);
  set_rows(geometry, detector);
  return geometry;
}

// A track needs one seed, and following it frees the later passes of all its clusters. So narrow
// bands of rows come first, and only what they leave is searched everywhere. Most tracks cross the
// middle band at a small angle, which keeps the one search among all clusters cheap.
//
// A follower that allows for more bending is lost less often, but slips onto other tracks more
// often. The passes differ in that, so a track that one has missed gets another kind of chance.
std::vector<Pass> passes_for(u32 rows) {
  constexpr u32 band_rows = 15;
  std::vector<Pass> passes;
  const auto add = [&](u32 first_row, u32 count, float max_slope_y, float max_slope_z,
                       float max_kink_chi2, float bending_share) {
    passes.push_back({static_cast<u32>(passes.size()), first_row, first_row + count - 1,
                      max_slope_y, max_slope_z, max_kink_chi2, bending_share});
  };
  const auto band_at = [&](double position) {
    return static_cast<u32>(position * (rows - band_rows));
  };
  add(band_at(0.47), band_rows, 1.5F, 2.2F, 12, 1);
  add(band_at(0.82), band_rows, 2.5F, 3.0F, 24, 0.1F);
  add(band_at(0.18), band_rows, 2.5F, 3.0F, 24, 2);
  add(0, rows, 2.5F, 4.0F, 36, 0.2F);
  return passes;
}

}  // namespace gpureco::tpc::detail
