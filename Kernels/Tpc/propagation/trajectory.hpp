// A track on its way, in short arcs of a helix. Lengths are in cm, and arcs are transverse.
#pragma once

#include <array>
#include <complex>
#include <functional>

#include "Kernels/Tpc/kernels/data.h"
#include "Kernels/Tpc/propagation.hpp"

namespace gpureco::tpc::detail {

/// x + iy
using Transverse = std::complex<double>;

inline double dot(Transverse a, Transverse b) { return a.real() * b.real() + a.imag() * b.imag(); }
/// Positive if b points to the left of a.
inline double cross(Transverse a, Transverse b) { return dot(a * Transverse(0, 1), b); }

/// What a track flies through.
struct Medium {
  /// The map holds if it is not empty.
  Medium(const Detector& detector, double uniform_bz, FieldMap field);

  Geometry geometry;
  double wall_radius;  ///< Where all the inner material is taken to lie, and the gas begins.
  double wall_as_gas;  ///< The length of gas that scatters as much.
  double outer_radius;
  double bz;
  FieldMap map;
};

/// A function of the arc that is 0 at a target, and about the distance from it close by.
struct Gap {
  double value, slope;
  double most_bend;  ///< Bounds its second derivative over the next step.
};

/// The helix is followed in double precision, and the covariance by the kernels' filter.
class Trajectory {
 public:
  using Target = std::function<Gap(const Trajectory&)>;

  Trajectory(const Medium& medium, const Track& track, const PropagationOptions& options);

  // These return false if the particle stops on the way, or the way is too long.
  /// Backward if `arc` is negative.
  bool advance(double arc);
  /// To the first zero of the target's gap, in the direction of the options.
  bool reach(const Target& target);
  /// To the first minimum of the distance from a point, with z counted or not.
  bool approach(const Vector3& point, bool in_space);

  [[nodiscard]] Gap gap_to_radius(double radius) const;
  /// The normal has length 1.
  [[nodiscard]] Gap gap_to_plane(const Plane& plane) const;

  /// With the covariance in the frame whose x axis is `axis` or its opposite, whichever the track
  /// heads along; or the heading itself, if the track is almost square to the axis.
  [[nodiscard]] Track track(Transverse axis) const;

  [[nodiscard]] Transverse position() const { return position_; }
  [[nodiscard]] double z() const { return z_; }
  [[nodiscard]] Transverse heading() const { return heading_; }
  [[nodiscard]] double tan_lambda() const { return tan_lambda_; }
  /// Positive turns anticlockwise.
  [[nodiscard]] double curvature() const { return q_over_pt_ * bending().turn; }
  /// From the start, with its sign.
  [[nodiscard]] double arc() const { return arc_; }

 private:
  /// How fast the azimuth and the dip angle change, for q/pT = 1 c/GeV.
  struct Bending {
    double turn, dip;
  };

  [[nodiscard]] Bending bending() const;
  [[nodiscard]] Bending bending_ahead(double arc) const;
  [[nodiscard]] bool is_in_gas(double arc_ahead) const;
  [[nodiscard]] bool is_inside_wall() const;
  /// Goes so far, or as much of it as one helix describes.
  bool step(double arc);
  void follow_helix(double arc, Bending bending, double loss);
  bool march(const Target& target, double sense, bool to_minimum);

  const Medium* medium_;
  Track start_;
  PropagationOptions options_;
  Transverse position_, heading_;
  double z_, tan_lambda_, q_over_pt_;
  double arc_ = 0;
  std::array<float, 15> covariance_{};  ///< In the frame whose x axis is the heading.
};

}  // namespace gpureco::tpc::detail
