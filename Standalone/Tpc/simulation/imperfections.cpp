#include "Standalone/Tpc/simulation/imperfections.hpp"

#include <algorithm>

#include "Standalone/Tpc/simulation/transport.hpp"

namespace gpureco::tpc::app {
namespace {

constexpr unsigned field_nodes = 41;
constexpr unsigned pad_nodes = 5;
constexpr unsigned drift_nodes = 9;

double node_of(const Axis& axis, unsigned node) {
  return axis.first + (axis.last - axis.first) * static_cast<double>(node) / (axis.nodes - 1);
}

// A solenoid's field near its middle, which has neither divergence nor curl. The middle is off
// z = 0, so that the two sides differ.
FieldMap sagging_field(const Detector& detector, const Imperfections& given, Random& random) {
  constexpr double largest_offset = 0.1;  // Of the drift length.
  const float length = detector.drift_length;
  FieldMap map{.r = {0, static_cast<float>(outer_radius(detector)), field_nodes},
               .z = {-length, length, field_nodes},
               .br = {},
               .bz = {}};
  const double middle = largest_offset * length * random.uniform(-1, 1);
  const double sag = given.field_sag / (length * length);
  for (unsigned i = 0; i < field_nodes * field_nodes; ++i) {
    const double r = node_of(map.r, i / field_nodes), z = node_of(map.z, i % field_nodes);
    map.br.push_back(static_cast<float>(given.bz * sag * r * (z - middle)));
    map.bz.push_back(static_cast<float>(given.bz * (1 + sag * (r * r / 2 - z * (z - 2 * middle)))));
  }
  return map;
}

/// The ions of one drift volume. They pull electrons toward the middle rows, and the magnetic field
/// turns part of that pull sideways.
class SpaceCharge {
 public:
  SpaceCharge(const Detector& detector, const Imperfections& given, Random& random)
      : inner_(detector.rows.front().x),
        outer_(detector.rows.back().x),
        largest_(given.distortion * inner_ * random.uniform(0.8, 1)),
        densest_azimuth_(random.angle()),
        sideways_(std::clamp(sideways_per_tesla * given.bz, -1.0, 1.0)) {}

  /// What undoes it at a point of the global frame: outward, around, and toward the pads.
  [[nodiscard]] Point correction(Transverse at, double drift_share) const {
    const double depth = (std::abs(at) - inner_) / (outer_ - inner_);
    const double density = (1 + ripple * std::cos(std::arg(at) - densest_azimuth_)) / (1 + ripple);
    const double size = largest_ * density * drift_share * (1.25 - 0.25 * drift_share);
    const double pull = size * (std::pow(1 - depth, 2) - 0.3 * depth);
    return {-pull * Transverse(1, sideways_), 0.25 * size * drift_share * (1 - 0.7 * depth)};
  }

 private:
  static constexpr double sideways_per_tesla = 0.65;
  static constexpr double ripple = 0.15;  // With the azimuth.

  double inner_, outer_;  // cm
  double largest_;        // cm
  double densest_azimuth_;
  double sideways_;
};

Correction space_charge_correction(const Detector& detector, const Imperfections& given,
                                   Random& random) {
  Correction map;
  map.pad = {0, 1, pad_nodes};
  map.drift = {0, detector.drift_length, drift_nodes};
  const Correction none;
  const DriftVolume ideal(detector, none);
  const std::array sides = {SpaceCharge(detector, given, random),
                            SpaceCharge(detector, given, random)};
  for (unsigned sector = 0; sector < ideal.frames().count(); ++sector) {
    for (unsigned row = 0; row < detector.rows.size(); ++row) {
      for (unsigned i = 0; i < pad_nodes * drift_nodes; ++i) {
        const double pad = node_of(map.pad, i / drift_nodes) * (detector.rows[row].pads - 1);
        const double drift = node_of(map.drift, i % drift_nodes);
        const Transverse at = ideal.origin(sector, row, pad, drift).xy;
        const Point by =
            sides.at(sector / detector.sectors).correction(at, drift / detector.drift_length);
        const Transverse local = ideal.frames().to_local(sector, by.xy * at / std::abs(at));
        map.dx.push_back(static_cast<float>(local.real()));
        map.dy.push_back(static_cast<float>(local.imag()));
        map.dz.push_back(static_cast<float>(ideal.side(sector) * by.z));
      }
    }
  }
  return map;
}

// A chamber is a run of rows with pads of one length.
std::vector<float> pad_gains(const Detector& detector, const Imperfections& given, Random& random) {
  const double spread = given.gain_spread / std::numbers::sqrt2;
  std::vector<float> gains;
  for (unsigned sector = 0; sector < 2 * detector.sectors; ++sector) {
    double chamber = 0;
    float pad_length = 0;
    for (const PadRow& row : detector.rows) {
      if (std::exchange(pad_length, row.pad_length) != row.pad_length) {
        chamber = random.normal(spread);
      }
      for (unsigned pad = 0; pad < row.pads; ++pad) {
        const auto gain = static_cast<float>(std::exp(chamber + random.normal(spread)));
        gains.push_back(random.chance(given.dead_pads) ? 0 : gain);
      }
    }
  }
  return gains;
}

}  // namespace

Calibration simulate_calibration(const Detector& detector, const Imperfections& imperfections,
                                 u64 seed) {
  // Each part has its own numbers, so that it does not change with the others.
  Random for_field(seed, Random::field), for_ions(seed, Random::ions),
      for_gains(seed, Random::gains);
  Calibration made;
  if (imperfections.field_sag != 0 && imperfections.bz != 0) {
    made.field = sagging_field(detector, imperfections, for_field);
  }
  if (imperfections.distortion != 0) {
    made.correction = space_charge_correction(detector, imperfections, for_ions);
  }
  if (imperfections.gain_spread != 0 || imperfections.dead_pads != 0) {
    made.gains = pad_gains(detector, imperfections, for_gains);
  }
  validate(made, detector);
  return made;
}

}  // namespace gpureco::tpc::app
