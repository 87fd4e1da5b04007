#include "Standalone/Tpc/simulation/transport.hpp"

#include <algorithm>
#include <utility>

namespace gpureco::tpc::app {
namespace {

constexpr double min_momentum = 0.01;     // GeV/c
constexpr double max_crossing_slope = 3;  // dy/dx; flatter crossings leave no usable cluster.
constexpr double inner_wall = 0.9;        // Radius of the inner material over the first row's.
constexpr double max_row_miss = 0.02;     // cm

Transverse corner_of(const Detector& detector) {
  const PadRow& last = detector.rows.back();
  return {last.x, last.half_width()};
}

}  // namespace

double outer_radius(const Detector& detector) { return std::abs(corner_of(detector)); }

bool is_inside(const Detector& detector, const Flight& flight) {
  return std::abs(flight.z) < detector.drift_length &&
         std::norm(flight.position) < std::norm(corner_of(detector));
}

Transport::Transport(const Detector& detector, const SimulationOptions& options,
                     const Calibration& calibration, Random& random)
    : detector_(detector),
      options_(options),
      field_(calibration.field),
      volume_(detector, calibration.correction),
      random_(random) {
  validate(calibration, detector);
}

void Transport::fly(Particle& particle, Until until, const Recorder& record) {
  const double wall = inner_wall * detector_.rows.front().x;
  Flight flight = Flight::from_birth(particle);
  bool may_move_inward = until == Until::turns_inward;
  Transverse seen = volume_.apparent({flight.position, flight.z}).xy;
  for (int step = 0; step < max_flight_steps; ++step) {
    if (flight.momentum() <= min_momentum || !is_inside(detector_, flight)) return;
    may_move_inward = options_.curlers || (may_move_inward && flight.moves_inward());
    if (flight.moves_inward() && !may_move_inward) return;
    const Flight before = flight;
    advance(flight, flight_step);
    const bool was_in_gas = std::norm(before.position) >= wall * wall;
    const bool in_gas = std::norm(flight.position) >= wall * wall;
    if (in_gas) {
      if (!was_in_gas) seen = volume_.apparent({before.position, before.z}).xy;
      const Transverse seen_before =
          std::exchange(seen, volume_.apparent({flight.position, flight.z}).xy);
      cross_rows(before, seen_before, seen, particle, record);
    }
    if (!options_.material) continue;
    if (in_gas != was_in_gas) flight.scatter(detector_.inner_material, random_);
    if (in_gas) flight.scatter(flight_step / detector_.gas.radiation_length, random_);
    if (in_gas) flight.ionise(detector_.gas, flight_step);
  }
}

void Transport::advance(Flight& flight, double path) const {
  if (field_.empty()) {
    flight.advance(path, options_.bz);
  } else {
    flight.advance(path, field_);
  }
}

void Transport::cross_rows(const Flight& from, Transverse seen_from, Transverse seen_to,
                           Particle& particle, const Recorder& record) {
  const SectorFrames& frames = volume_.frames();
  const unsigned sector = frames.sector_at(0.5 * (seen_from + seen_to), from.z);
  const double x_from = frames.to_local(sector, seen_from).real();
  const double x_to = frames.to_local(sector, seen_to).real();
  const auto& rows = detector_.rows;
  auto row = std::ranges::upper_bound(rows, std::min(x_from, x_to), {}, &PadRow::x);
  for (; row != rows.end() && row->x <= std::max(x_from, x_to); ++row) {
    Flight crossing = from;
    advance(crossing, flight_step * (row->x - x_from) / (x_to - x_from));
    if (!measure(crossing, static_cast<unsigned>(row - rows.begin()), record)) continue;
    if (particle.clusters++ == 0) particle.first = crossing.state();
  }
}

bool Transport::measure(const Flight& crossing, unsigned row, const Recorder& record) {
  const SectorFrames& frames = volume_.frames();
  const Point seen = volume_.apparent({crossing.position, crossing.z});
  const unsigned sector = frames.sector_at(seen.xy, crossing.z);
  const Transverse local = frames.to_local(sector, seen.xy);
  const PadRow& pads = detector_.rows[row];
  // The distortion jumps at the central electrode, and the rows that it jumps over see nothing.
  if (volume_.is_distorted() && std::abs(local.real() - pads.x) > max_row_miss) return false;
  const Transverse heading = frames.to_local(sector, crossing.pt);
  const double slope_y = heading.imag() / heading.real();
  const double slope_z = crossing.pz / heading.real();
  const double drift = detector_.drift_length - std::abs(crossing.z);
  if (std::abs(slope_y) > max_crossing_slope || drift < 0) return false;
  const double y = local.imag() + smear(detector_.error_y, drift, pads, slope_y);
  const double z = seen.z + smear(detector_.error_z, drift, pads, slope_z);
  return std::abs(y) <= pads.half_width() &&
         record({crossing, sector, row, y, z, slope_y, slope_z, drift});
}

double Transport::smear(const ClusterError& error, double drift, const PadRow& row, double slope) {
  return random_.normal(std::hypot(error.base, error.diffusion * std::sqrt(drift),
                                   error.angular * std::sqrt(row.pad_length) * slope));
}

}  // namespace gpureco::tpc::app
