#include <fmt/core.h>

#include <algorithm>
#include <cmath>

#include "Base/error.hpp"
#include "Kernels/Tpc/propagation.hpp"
#include "Kernels/Tpc/propagation/trajectory.hpp"

namespace gpureco::tpc {
namespace {

using detail::cross;
using detail::dot;
using detail::Trajectory;
using detail::Transverse;

// These bound the number of steps.
constexpr double farthest = 1e5;   // cm
constexpr double least_pt = 1e-3;  // GeV/c

void require_within(std::string_view what, double value, double low, double high) {
  if (low <= value && value <= high) return;
  throw Error(ErrorKind::input, fmt::format("cannot propagate: {} is {}, and must be from {} to {}",
                                            what, value, low, high));
}

void require_nearby(std::string_view what, const Vector3& at) {
  for (const double value : {at.x, at.y, at.z}) require_within(what, value, -farthest, farthest);
}

Trajectory launch_track(const detail::Medium& medium, const Track& track,
                        const PropagationOptions& options) {
  require_within("the mass", options.mass, 1e-4, 1e3);
  require_within("max_arc", options.max_arc, 0, farthest);
  require_nearby("a coordinate of the track", {track.x, track.y, track.z});
  require_within("the track's pT", std::hypot(track.px, track.py), least_pt, 1e9);
  require_within("the track's pz", track.pz, -1e9, 1e9);
  require_within("the size of the track's charge", std::abs(double(track.charge)), 1, 1);
  const double cos_phi = dot(std::polar(1.0, double{track.alpha}), {track.px, track.py});
  require_within("the track's momentum along its alpha", cos_phi, 0, 1e9);
  return {medium, track, options};
}

Vector3 place_of(const Trajectory& at) {
  return {at.position().real(), at.position().imag(), at.z()};
}

/// Where two circles cross; or twice the point between them, where they come closest.
std::array<Transverse, 2> crossings_of(const Trajectory& a, const Trajectory& b) {
  const auto circle = [](const Trajectory& at) {
    constexpr double straightest = 1e-7;
    const double curvature = at.curvature();
    const double radius = 1 / std::copysign(std::max(std::abs(curvature), straightest), curvature);
    return std::pair(at.position() + at.heading() * Transverse(0, radius), std::abs(radius));
  };
  const auto [centre, radius] = circle(a);
  const auto [other_centre, other_radius] = circle(b);
  const double apart = std::abs(other_centre - centre);
  if (apart == 0) return {a.position(), a.position()};
  const Transverse axis = (other_centre - centre) / apart;
  const double along = 0.5 * (apart + (radius - other_radius) * (radius + other_radius) / apart);
  if (std::abs(along) >= radius) {
    const Transverse touch = centre + axis * std::copysign(radius, along);
    return {touch, touch};
  }
  const double aside = std::sqrt((radius - along) * (radius + along));
  return {centre + axis * Transverse(along, aside), centre + axis * Transverse(along, -aside)};
}

struct TrackPair {
  Trajectory a, b;

  [[nodiscard]] double distance() const {
    return std::hypot(std::abs(a.position() - b.position()), a.z() - b.z());
  }

  /// Newton's step in both arcs towards the least distance.
  [[nodiscard]] std::pair<double, double> next_arcs() const {
    constexpr double damping = 1e-7;  // Parallel lines are equally close everywhere.
    const Transverse offset = a.position() - b.position();
    const double dz = a.z() - b.z();
    const double slope_a = dot(offset, a.heading()) + dz * a.tan_lambda();
    const double slope_b = -dot(offset, b.heading()) - dz * b.tan_lambda();
    const double ab = -dot(a.heading(), b.heading()) - a.tan_lambda() * b.tan_lambda();
    double aa = 1 + a.tan_lambda() * a.tan_lambda() + a.curvature() * cross(a.heading(), offset);
    double bb = 1 + b.tan_lambda() * b.tan_lambda() - b.curvature() * cross(b.heading(), offset);
    // Away from a minimum the lower eigenvalue is turned positive, so that the step leads down.
    const double lower = 0.5 * (aa + bb) - std::hypot(0.5 * (aa - bb), ab);
    const double shift = std::max(-2 * lower, 0.0) + damping;
    aa += shift;
    bb += shift;
    const double determinant = aa * bb - ab * ab;
    return {(ab * slope_b - bb * slope_a) / determinant,
            (ab * slope_a - aa * slope_b) / determinant};
  }

  /// Slides both to the next minimum of their distance.
  bool close_in() {
    constexpr int most_tries = 100;
    constexpr double close_enough = 1e-4;  // cm
    double reach = 20;
    for (int i = 0; i < most_tries; ++i) {
      const auto [arc_a, arc_b] = next_arcs();
      const double longer = std::max(std::abs(arc_a), std::abs(arc_b));
      if (std::min(longer, reach) < close_enough) return true;
      const double share = std::min(1.0, reach / longer);
      TrackPair next = *this;
      if (!next.a.advance(share * arc_a) || !next.b.advance(share * arc_b)) return false;
      if (next.distance() < distance()) {
        *this = next;
      } else {
        reach = 0.25 * share * longer;
      }
    }
    return false;
  }
};

/// The two covariances are in the frames of the headings.
double chi2_of(const TrackPair& pair, const Track& first, const Track& second) {
  const Transverse offset = pair.a.position() - pair.b.position();
  const double dz = pair.a.z() - pair.b.z();
  const auto spread = [&](const Trajectory& at, const Track& track) {
    const double dy = cross(at.heading(), offset);
    const float* c = track.covariance;
    return c[0] * dy * dy + 2 * c[1] * dy * dz + c[2] * dz * dz;
  };
  const double squared = std::norm(offset) + dz * dz;
  return squared == 0 ? 0 : squared * squared / (spread(pair.a, first) + spread(pair.b, second));
}

bool goes_as_asked(const Trajectory& at, const PropagationOptions& options) {
  return options.direction == Direction::nearest ||
         (options.direction == Direction::forward ? at.arc() >= 0 : at.arc() <= 0);
}

}  // namespace

Propagator::Propagator(const Detector& detector, double bz) {
  validate(detector);
  require_within("the field", bz, -10, 10);
  medium_ = std::make_shared<detail::Medium>(detector, bz, FieldMap{});
}

Propagator::Propagator(const Detector& detector, const FieldMap& field) {
  validate(detector);
  if (field.empty()) throw Error(ErrorKind::input, "cannot propagate: the field map is empty");
  Calibration calibration;
  calibration.field = field;
  validate(calibration, detector);
  medium_ = std::make_shared<detail::Medium>(detector, 0, std::move(calibration.field));
}

std::optional<Track> Propagator::to_radius(const Track& track, double radius,
                                           const PropagationOptions& options) const {
  require_within("the radius", radius, 1e-3, farthest);
  Trajectory way = launch_track(*medium_, track, options);
  if (!way.reach([&](const Trajectory& at) { return at.gap_to_radius(radius); })) return {};
  return way.track(way.position() / std::abs(way.position()));
}

std::optional<Track> Propagator::to_plane(const Track& track, const Plane& plane,
                                          const PropagationOptions& options) const {
  require_nearby("a coordinate of the plane's point", plane.point);
  const Vector3& normal = plane.normal;
  const double length = std::sqrt(normal.x * normal.x + normal.y * normal.y + normal.z * normal.z);
  require_within("the length of the plane's normal", length, 1e-30, 1e30);
  const Plane unit{plane.point, {normal.x / length, normal.y / length, normal.z / length}};
  Trajectory way = launch_track(*medium_, track, options);
  if (!way.reach([&](const Trajectory& at) { return at.gap_to_plane(unit); })) return {};
  return way.track(normal.z == 0 ? Transverse(unit.normal.x, unit.normal.y) : way.heading());
}

std::optional<Track> Propagator::to_point(const Track& track, const Vector3& point,
                                          const PropagationOptions& options) const {
  require_nearby("a coordinate of the point", point);
  Trajectory way = launch_track(*medium_, track, options);
  if (!way.approach(point, true)) return {};
  return way.track(way.heading());
}

std::optional<Track> Propagator::to_beam_line(const Track& track, double x, double y,
                                              const PropagationOptions& options) const {
  require_nearby("a coordinate of the beam line", {x, y, 0});
  Trajectory way = launch_track(*medium_, track, options);
  if (!way.approach({x, y, 0}, false)) return {};
  return way.track(way.heading());
}

std::optional<Approach> Propagator::closest_approach(
    const Track& first, const Track& second, const PropagationOptions& first_options,
    const PropagationOptions& second_options) const {
  TrackPair pair{launch_track(*medium_, first, first_options),
                 launch_track(*medium_, second, second_options)};
  std::optional<TrackPair> best;
  const auto try_from = [&](TrackPair tried) {
    if (!tried.close_in()) return;
    if (!goes_as_asked(tried.a, first_options) || !goes_as_asked(tried.b, second_options)) return;
    if (!best || tried.distance() < best->distance()) best = tried;
  };
  const auto try_crossing = [&](Transverse crossing) {
    const Vector3 point{crossing.real(), crossing.imag(), 0};
    TrackPair tried = pair;
    if (std::abs(crossing - pair.a.position()) > 2 * first_options.max_arc) return;
    if (tried.a.approach(point, false) && tried.b.approach(point, false)) try_from(tried);
  };
  const auto [one, other] = crossings_of(pair.a, pair.b);
  try_crossing(one);
  if (other != one) try_crossing(other);
  if (!best) try_from(pair);  // Straight tracks may cross in space and be parallel in projection.
  // The search went to and fro, which counts material twice.
  if (!best || !pair.a.advance(best->a.arc()) || !pair.b.advance(best->b.arc())) return {};
  const Track a = pair.a.track(pair.a.heading());
  const Track b = pair.b.track(pair.b.heading());
  const Vector3 from = place_of(pair.a);
  const Vector3 to = place_of(pair.b);
  const Vector3 vertex{(from.x + to.x) / 2, (from.y + to.y) / 2, (from.z + to.z) / 2};
  return Approach{a, b, vertex, pair.distance(), chi2_of(pair, a, b)};
}

}  // namespace gpureco::tpc
