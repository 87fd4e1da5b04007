#include "Kernels/Tpc/propagation/trajectory.hpp"

#include <algorithm>
#include <cmath>
#include <limits>

#include "Base/kernel/maths.h"
#include "Base/kernel/symmetric.h"
#include "Kernels/Tpc/detail/geometry.hpp"

namespace gpureco::tpc::detail {
namespace filter {
#include "Kernels/Tpc/kernels/material.h"
}  // namespace filter

namespace {

constexpr double turn_per_tesla = -0.00299792458;  // 1/cm, for q/pT = 1 c/GeV.
constexpr double wall_share = 0.9;                 // Of the first row's x.
constexpr double flattest_incidence = 0.1;         // The cosine. A real wall has a thickness.

constexpr double longest_step = 10;
constexpr double shortest_step = 0.01;  // Takes a track across the wall, or off a maximum.
constexpr double largest_turn = 0.1;
constexpr double largest_loss = 0.005;
constexpr double on_target = 5e-5;  // A float resolves little less at the outer rows.

/// The longest arc, forward or backward by `sense`, within which the gap cannot close.
double safe_arc(const Gap& gap, double sense) {
  const double width = std::abs(gap.value);
  const double opening = gap.slope * sense * std::copysign(1.0, gap.value);
  const double root = std::sqrt(opening * opening + 2 * gap.most_bend * width);
  if (opening < 0) return 2 * width / (root - opening);
  return gap.most_bend > 0 ? (root + opening) / gap.most_bend : longest_step;
}

/// The node before x, and how far it is from there to the next.
std::pair<std::size_t, double> place_on(const Axis& axis, double x) {
  const double last = axis.nodes - 1;
  const double place = std::clamp((x - axis.first) / (axis.last - axis.first) * last, 0.0, last);
  const double node = std::min(std::floor(place), last - 1);
  return {static_cast<std::size_t>(node), place - node};
}

double map_value(const FieldMap& map, const std::vector<float>& values, double r, double z) {
  const auto at_r = place_on(map.r, r);
  const auto at_z = place_on(map.z, z);
  const auto along_z = [&](std::size_t row) {
    const float* node = &values[row * map.z.nodes + at_z.first];
    return std::lerp(double{node[0]}, double{node[1]}, at_z.second);
  };
  return std::lerp(along_z(at_r.first), along_z(at_r.first + 1), at_r.second);
}

/// At the origin of its frame, which is all the same to a covariance.
filter::State state_of(const float* covariance, double sin_phi, double tan_lambda,
                       double q_over_pt) {
  filter::State state{};
  state.p[filter::p_sin_phi] = static_cast<float>(sin_phi);
  state.p[filter::p_tan_lambda] = static_cast<float>(tan_lambda);
  state.p[filter::p_q_over_pt] = static_cast<float>(q_over_pt);
  std::copy_n(covariance, filter::covariance_count, state.c);
  filter::keep_in_range(&state);
  return state;
}

void turn_frame(filter::State& state, Transverse turn, double field) {
  filter::rotate(&state, static_cast<float>(turn.real()), static_cast<float>(turn.imag()),
                 static_cast<float>(field));
}

}  // namespace

Medium::Medium(const Detector& detector, double uniform_bz, FieldMap field)
    : geometry(geometry_of(detector)),
      wall_radius(wall_share * detector.rows.front().x),
      wall_as_gas(double{detector.inner_material} * detector.gas.radiation_length),
      outer_radius(std::hypot(detector.rows.back().x, detector.rows.back().half_width())),
      bz(uniform_bz),
      map(std::move(field)) {}

Trajectory::Trajectory(const Medium& medium, const Track& track, const PropagationOptions& options)
    : medium_(&medium), start_(track), options_(options), position_(track.x, track.y), z_(track.z) {
  const Transverse momentum(track.px, track.py);
  const double pt = std::abs(momentum);
  heading_ = momentum / pt;
  tan_lambda_ = track.pz / pt;
  q_over_pt_ = track.charge / pt;
  const Transverse in_frame = heading_ * std::polar(1.0, -double{track.alpha});
  filter::State state = state_of(track.covariance, in_frame.imag(), tan_lambda_, q_over_pt_);
  turn_frame(state, in_frame, bending().turn);
  std::ranges::copy(state.c, covariance_.begin());
}

Track Trajectory::track(Transverse axis) const {
  if (dot(axis, heading_) < 0) axis = -axis;
  if (std::abs(cross(axis, heading_)) > filter::max_sin_phi) axis = heading_;
  filter::State state = state_of(covariance_.data(), 0, tan_lambda_, q_over_pt_);
  turn_frame(state, axis * std::conj(heading_), bending().turn);
  const double pt = 1 / std::abs(q_over_pt_);
  Track track = start_;
  track.x = static_cast<float>(position_.real());
  track.y = static_cast<float>(position_.imag());
  track.z = static_cast<float>(z_);
  track.px = static_cast<float>(pt * heading_.real());
  track.py = static_cast<float>(pt * heading_.imag());
  track.pz = static_cast<float>(pt * tan_lambda_);
  track.alpha = static_cast<float>(std::arg(axis));
  std::ranges::copy(state.c, track.covariance);
  track.sigma_q_over_pt = std::sqrt(std::max(state.c[filter::covariance_count - 1], 0.0F));
  return track;
}

Trajectory::Bending Trajectory::bending() const {
  const FieldMap& map = medium_->map;
  if (map.empty()) return {turn_per_tesla * medium_->bz, 0};
  const double r = std::sqrt(std::norm(position_));
  const Transverse radial = r > 0 ? position_ * (map_value(map, map.br, r, z_) / r) : 0;
  return {turn_per_tesla * (map_value(map, map.bz, r, z_) - tan_lambda_ * dot(heading_, radial)),
          -turn_per_tesla * cross(heading_, radial)};
}

Trajectory::Bending Trajectory::bending_ahead(double arc) const {
  if (medium_->map.empty()) return bending();
  Trajectory ahead = *this;
  ahead.follow_helix(arc, bending(), 0);
  return ahead.bending();
}

bool Trajectory::is_inside_wall() const {
  return std::norm(position_) < medium_->wall_radius * medium_->wall_radius;
}

bool Trajectory::is_in_gas(double arc_ahead) const {
  const double outer = medium_->outer_radius;
  return !is_inside_wall() && std::norm(position_ + heading_ * arc_ahead) < outer * outer &&
         std::abs(z_ + tan_lambda_ * arc_ahead) < medium_->geometry.drift_length;
}

// Half of the change of dip and momentum comes before the arc, and half after it.
void Trajectory::follow_helix(double arc, Bending bending, double loss) {
  const auto change_half = [&] {
    const double secant_squared = 1 + tan_lambda_ * tan_lambda_;
    const double dip = 0.5 * arc * q_over_pt_ * bending.dip;
    tan_lambda_ += secant_squared * dip * (1 + tan_lambda_ * dip);
    q_over_pt_ *= std::sqrt((1 + tan_lambda_ * tan_lambda_) / secant_squared);
    q_over_pt_ *= std::exp(0.5 * arc * loss);
  };
  change_half();
  const double half_turn = 0.5 * arc * q_over_pt_ * bending.turn;
  const Transverse rotation = std::polar(1.0, half_turn);
  position_ += heading_ * rotation * (half_turn == 0 ? arc : arc * rotation.imag() / half_turn);
  heading_ *= rotation * rotation;
  z_ += arc * tan_lambda_;
  arc_ += arc;
  change_half();
}

bool Trajectory::step(double arc) {
  using namespace filter;
  State state = state_of(covariance_.data(), 0, tan_lambda_, q_over_pt_);
  const Material gas =
      material_for(&medium_->geometry, static_cast<float>(options_.mass), state.p[p_tan_lambda],
                   state.p[p_q_over_pt] * state.p[p_q_over_pt]);
  double length = std::min(std::abs(arc), longest_step);
  length /= std::max(1.0, length * std::abs(curvature()) / largest_turn);
  if (options_.material) {
    const double to_wall = safe_arc(gap_to_radius(medium_->wall_radius), std::copysign(1.0, arc));
    length = std::min(length, std::max(to_wall, shortest_step));
    if (is_in_gas(0)) length /= std::max(1.0, length * gas.loss / largest_loss);
  }
  arc = std::copysign(length, arc);

  const Material material = options_.material && is_in_gas(arc / 2) ? gas : Material{};
  const Bending bending = bending_ahead(arc / 2);
  const bool was_inside = is_inside_wall();
  const Transverse old_position = position_;
  const Transverse old_heading = heading_;
  follow_helix(arc, bending, material.loss);

  const auto field = static_cast<float>(bending.turn);
  const auto half_scattering = static_cast<float>(0.5 * material.scattering * length);
  const auto dx = static_cast<float>(dot(position_ - old_position, old_heading));
  const filter::Step way = plan_step(&state, dx, field);
  scatter(&state, half_scattering);
  propagate(&state, &way, field);
  scatter(&state, half_scattering);
  turn_frame(state, heading_ * std::conj(old_heading), bending.turn);
  lose_energy(&state, material, way.arc);
  const double dip = arc * bending.dip;
  shear(&state, p_tan_lambda, p_q_over_pt,
        static_cast<float>(dip * (1 + tan_lambda_ * tan_lambda_)));
  if (options_.material && was_inside != is_inside_wall()) {
    const double incidence = std::abs(dot(position_, heading_)) / medium_->wall_radius;
    const double thickness = medium_->wall_as_gas / std::max(incidence, flattest_incidence);
    scatter(&state, static_cast<float>(gas.scattering * thickness));
  }
  std::ranges::copy(state.c, covariance_.begin());

  const bool stopped = material.loss > 0 && std::abs(q_over_pt_) > max_q_over_pt;
  return !stopped && std::abs(arc_) <= options_.max_arc;
}

bool Trajectory::advance(double arc) {
  const double end = arc_ + arc;
  while (std::abs(end - arc_) > on_target * on_target) {
    if (!step(end - arc_)) return false;
  }
  return true;
}

// Steps as long as cannot pass a zero. They close in on it as fast as Newton's do.
bool Trajectory::march(const Target& target, double sense, bool to_minimum) {
  Gap gap = target(*this);
  for (;;) {
    const bool is_wanted = !to_minimum || gap.slope > 0;
    if (is_wanted && std::abs(gap.value) < on_target) return true;
    const double before = gap.value;
    if (!step(sense * std::max(safe_arc(gap, sense), is_wanted ? 0 : shortest_step))) return false;
    gap = target(*this);
    // A field that changes may carry a step a little too far.
    if (is_wanted && before * gap.value < 0) sense = -sense;
  }
}

bool Trajectory::reach(const Target& target) {
  if (options_.direction != Direction::nearest) {
    return march(target, options_.direction == Direction::forward ? 1 : -1, false);
  }
  const Gap gap = target(*this);
  const double towards = gap.value * gap.slope > 0 ? -1 : 1;
  Trajectory away = *this;
  const bool reached = march(target, towards, false);
  if (reached) away.options_.max_arc = std::abs(arc_);
  if (!away.march(target, -towards, false)) return reached;
  *this = away;
  return true;
}

bool Trajectory::approach(const Vector3& point, bool in_space) {
  // Half the derivative of the squared distance.
  const Target target = [&](const Trajectory& at) {
    const Transverse offset = at.position_ - Transverse(point.x, point.y);
    const double rise = in_space ? at.tan_lambda_ : 0;
    const double curvature = at.curvature();
    return Gap{dot(offset, at.heading_) + (at.z_ - point.z) * rise,
               1 + rise * rise + curvature * cross(at.heading_, offset),
               curvature * curvature * (std::sqrt(std::norm(offset)) + longest_step)};
  };
  const bool backward = options_.direction == Direction::nearest
                            ? target(*this).value > 0
                            : options_.direction == Direction::backward;
  return march(target, backward ? -1 : 1, true);
}

Gap Trajectory::gap_to_radius(double radius) const {
  const double r = std::sqrt(std::norm(position_));
  const double scale = 2 / (r + radius);  // Of (r^2 - radius^2) / 2.
  return {r - radius, scale * dot(position_, heading_),
          scale * (1 + std::abs(curvature()) * (r + longest_step))};
}

Gap Trajectory::gap_to_plane(const Plane& plane) const {
  const Transverse normal(plane.normal.x, plane.normal.y);
  const Transverse offset = position_ - Transverse(plane.point.x, plane.point.y);
  return {dot(normal, offset) + plane.normal.z * (z_ - plane.point.z),
          dot(normal, heading_) + plane.normal.z * tan_lambda_,
          std::abs(curvature()) * std::sqrt(std::norm(normal))};
}

}  // namespace gpureco::tpc::detail
