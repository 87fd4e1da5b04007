// Moves fitted tracks, with their covariance, on the host. docs/analysis.md has the conventions.
#pragma once

#include <memory>
#include <optional>

#include "Kernels/Tpc/calibration.hpp"
#include "Kernels/Tpc/event.h"

namespace gpureco::tpc {
namespace detail {
struct Medium;
}

/// In the global frame; cm, if it is a position.
struct Vector3 {
  double x = 0, y = 0, z = 0;
};

struct Plane {
  Vector3 point;
  Vector3 normal;  ///< Of any length, and to either side.
};

/// Where along its flight a track is looked for.
enum class Direction { nearest, forward, backward };

struct PropagationOptions {
  double mass = 0.13957;  ///< GeV/c^2
  Direction direction = Direction::nearest;
  bool material = true;   ///< Without it nothing scatters, and no energy is lost.
  double max_arc = 2000;  ///< The longest way in the transverse plane, cm.
};

/// Two tracks where they are closest to each other. Each has its `alpha` along its heading.
struct Approach {
  Track first, second;
  Vector3 vertex;       ///< Midway between them.
  double distance = 0;  ///< cm
  double chi2 = 0;      ///< Of the distance, with one degree of freedom.
};

/// Takes a track through the field, the gas and the inner material. Threads may share one.
///
///     const Propagator propagator(detector("alice-run1"), -0.5);
///     if (const auto at_vertex = propagator.to_point(track, {0, 0, z})) use(at_vertex->px);
///
/// The result is the same track elsewhere, with its covariance in the frame of its new `alpha`. It
/// is empty if the track does not get there within `max_arc`, or stops in the gas. A target, an
/// option or a track that makes no sense throws an error of the kind `input`.
class Propagator {
 public:
  /// In a uniform field, in tesla, which may be 0.
  Propagator(const Detector& detector, double bz);
  Propagator(const Detector& detector, const FieldMap& field);

  /// To a cylinder around the z axis. `alpha` is along the radius.
  [[nodiscard]] std::optional<Track> to_radius(const Track& track, double radius,
                                               const PropagationOptions& options = {}) const;
  /// `alpha` is along the normal if the plane is parallel to the z axis, else along the heading.
  [[nodiscard]] std::optional<Track> to_plane(const Track& track, const Plane& plane,
                                              const PropagationOptions& options = {}) const;
  /// To the closest approach in space. `alpha` is along the heading.
  [[nodiscard]] std::optional<Track> to_point(const Track& track, const Vector3& point,
                                              const PropagationOptions& options = {}) const;
  /// The same in the transverse plane alone, where the beam is at (x, y).
  [[nodiscard]] std::optional<Track> to_beam_line(const Track& track, double x = 0, double y = 0,
                                                  const PropagationOptions& options = {}) const;

  /// Two circles may cross twice: this takes the crossing where the tracks are closer in space.
  [[nodiscard]] std::optional<Approach> closest_approach(
      const Track& first, const Track& second, const PropagationOptions& first_options = {},
      const PropagationOptions& second_options = {}) const;

 private:
  std::shared_ptr<const detail::Medium> medium_;
};

}  // namespace gpureco::tpc
