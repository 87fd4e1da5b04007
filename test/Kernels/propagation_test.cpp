// Propagation against a numerical integration, and against the simulation's truth.
#include "Kernels/Tpc/propagation.hpp"

#include <gmock/gmock.h>

#include <complex>
#include <functional>
#include <valarray>

#include "Standalone/Tpc/simulation/flight.hpp"
#include "test/Kernels/moments.hpp"
#include "test/Kernels/tracker.hpp"

namespace gpureco::test {
namespace {

using tpc::Direction;
using tpc::Propagator;
using tpc::Track;
using tpc::Vector3;
using Phase = std::valarray<double>;       // x, y, z, px, py, pz
using Parameters = std::valarray<double>;  // y, z, sin phi, tan lambda, q/pT
using Field = std::function<Vector3(const Phase&)>;
using Surface = std::function<double(const Phase&)>;

constexpr tpc::PropagationOptions in_vacuum{.material = false};

Phase phase_of(const Track& t) { return {t.x, t.y, t.z, t.px, t.py, t.pz}; }
double momentum_of(const Track& t) { return std::hypot(t.px, t.py, t.pz); }
double element(const Track& t, std::size_t i, std::size_t j) {
  return t.covariance[std::max(i, j) * (std::max(i, j) + 1) / 2 + std::min(i, j)];
}

Parameters in_frame(const Phase& s, int charge, double alpha) {
  const auto axis = std::polar(1.0, alpha);
  const double pt = std::hypot(s[3], s[4]);
  return {(std::complex(s[0], s[1]) / axis).imag(), s[2],
          (std::complex(s[3], s[4]) / axis).imag() / pt, s[5] / pt, charge / pt};
}

Phase from_frame(const Parameters& p, double x, double alpha) {
  const auto place = std::complex(x, p[0]) * std::polar(1.0, alpha);
  const auto pt = std::polar(1 / std::abs(p[4]), alpha + std::asin(p[2]));
  return {place.real(), place.imag(), p[1], pt.real(), pt.imag(), p[3] / std::abs(p[4])};
}

const Parameters typical_errors{0.03, 0.04, 1e-3, 2e-3, 0.01};

Track track_of(const Phase& phase, int charge, double alpha) {
  const auto f = [&](std::size_t i) { return static_cast<float>(phase[i]); };
  Track track{f(0), f(1), f(2), f(3), f(4), f(5), charge, 0.01F, 7, 9, float(alpha), {}, 3, 4};
  for (std::size_t i = 0, k = 0; i < 5; ++i) {
    for (std::size_t j = 0; j <= i; ++j) {
      track.covariance[k++] = float(typical_errors[i] * typical_errors[j] * (i == j ? 1 : -0.2));
    }
  }
  return track;
}

Track at_first_row(double q_over_pt, double tan_lambda = 0.6) {
  return track_of(from_frame({4, 30, -0.12 * q_over_pt, tan_lambda, q_over_pt}, 85, 2),
                  q_over_pt < 0 ? -1 : 1, 2);
}

Field uniform(double bz) {
  return [=](const Phase&) { return Vector3{0, 0, bz}; };
}

/// Runge and Kutta's method on the Lorentz force, over a path with a sign.
Phase integrate_step(const Phase& from, int charge, const Field& field, double path) {
  const auto rate = [&](const Phase& s) -> Phase {
    const Vector3 b = field(s);
    const double k = 0.00299792458 * charge;
    return Phase{s[3],
                 s[4],
                 s[5],
                 k * (s[4] * b.z - s[5] * b.y),
                 k * (s[5] * b.x - s[3] * b.z),
                 k * (s[3] * b.y - s[4] * b.x)} *
           (path / std::hypot(s[3], s[4], s[5]));
  };
  const Phase a = rate(from), b = rate(from + a / 2.0), c = rate(from + b / 2.0);
  return from + (a + 2.0 * b + 2.0 * c + rate(from + c)) / 6.0;
}

Phase integrate(Phase at, int charge, const Field& field, double sense, const Surface& surface) {
  for (double path = 2 * sense; std::abs(path) > 1e-9;) {
    const Phase next = integrate_step(at, charge, field, path);
    if (surface(next) * surface(at) > 0) {
      at = next;
    } else {
      path /= 2;
    }
  }
  return at;
}

Surface cylinder(double radius) {
  return [=](const Phase& s) { return std::hypot(s[0], s[1]) - radius; };
}

/// The state, and the covariance by finite differences.
void expect_as_integrated(const Track& from, const std::optional<Track>& to, const Field& field,
                          double sense, const Surface& surface, double error_tolerance = 0.005) {
  ASSERT_TRUE(to);
  const Phase end = integrate(phase_of(from), from.charge, field, sense, surface);
  for (std::size_t i = 0; i < 6; ++i) {
    EXPECT_NEAR(phase_of(*to)[i], end[i], i < 3 ? 2e-3 : 2e-5 * momentum_of(from)) << i;
  }
  const auto x_of = [](const Phase& s, double alpha) {
    return s[0] * std::cos(alpha) + s[1] * std::sin(alpha);
  };
  const Surface last_plane = [&](const Phase& s) {
    return x_of(s, to->alpha) - x_of(end, to->alpha);
  };
  std::vector<Parameters> columns;
  for (std::size_t i = 0; i < 5; ++i) {
    Parameters moved = in_frame(phase_of(from), from.charge, from.alpha);
    moved[i] += 0.01 * typical_errors[i];
    Phase at = from_frame(moved, x_of(phase_of(from), from.alpha), from.alpha);
    at = integrate(at, from.charge, field, sense, surface);
    at = integrate_step(at, from.charge, field, -1);
    at = integrate(at, from.charge, field, 1, last_plane);
    columns.emplace_back(
        (in_frame(at, from.charge, to->alpha) - in_frame(end, from.charge, to->alpha)) /
        (0.01 * typical_errors[i]));
  }
  for (std::size_t i = 0; i < 5; ++i) {
    for (std::size_t j = 0; j <= i; ++j) {
      double expected = 0;
      for (std::size_t k = 0; k < 25; ++k) {
        expected += columns[k / 5][i] * element(from, k / 5, k % 5) * columns[k % 5][j];
      }
      EXPECT_NEAR(element(*to, i, j), expected,
                  error_tolerance * std::sqrt(element(*to, i, i) * element(*to, j, j)))
          << i << ", " << j;
    }
  }
}

TEST(Propagation, AgreesWithANumericalIntegration) {
  for (const auto& [bz, q_over_pt] : {std::pair(0.5, 3.0), {-0.5, -0.2}, {0.0, 2.0}}) {
    SCOPED_TRACE(bz);
    const Propagator propagator(run3(), bz);
    const Track track = at_first_row(q_over_pt);
    const auto check = [&, bz = bz](const auto& result, double sense, const Surface& surface) {
      expect_as_integrated(track, result, uniform(bz), sense, surface);
    };
    check(propagator.to_radius(track, 240, in_vacuum), 1, cylinder(240));
    check(propagator.to_radius(track, 40, in_vacuum), -1, cylinder(40));
    check(propagator.to_plane(track, {{0, 150, 0}, {0, -3, 0}}, in_vacuum), 1,
          [](const Phase& s) { return s[1] - 150; });
    check(propagator.to_plane(track, {{0, 0, -20}, {0, 0, 1}}, in_vacuum), -1,
          [](const Phase& s) { return s[2] + 20; });
    check(propagator.to_plane(track, {{0, 0, 300}, {0, 1, 1}}, in_vacuum), 1,
          [](const Phase& s) { return s[1] + s[2] - 300; });
    check(propagator.to_point(track, {1, 2, 3}, in_vacuum), -1,
          [](const Phase& s) { return (s[0] - 1) * s[3] + (s[1] - 2) * s[4] + (s[2] - 3) * s[5]; });
    check(propagator.to_beam_line(track, 1, 2, in_vacuum), -1,
          [](const Phase& s) { return (s[0] - 1) * s[3] + (s[1] - 2) * s[4]; });
  }
}

TEST(Propagation, FollowsAFieldMap) {
  // Free of divergence, and bilinear, so that the map holds it exactly.
  const Field field = [](const Phase& s) {
    return Vector3{5e-5 * s[0], 5e-5 * s[1], 0.5 - 1e-4 * s[2]};
  };
  tpc::FieldMap map{{0, 300, 4}, {-300, 300, 3}, {}, {}};
  for (const double r : {0, 100, 200, 300}) {
    for (const double z : {-300, 0, 300}) {
      map.br.push_back(float(field({r, 0, z}).x));
      map.bz.push_back(float(field({r, 0, z}).z));
    }
  }
  const Propagator propagator(run3(), map);
  const Track track = at_first_row(3);
  expect_as_integrated(track, propagator.to_radius(track, 240, in_vacuum), field, 1, cylinder(240),
                       0.05);
  expect_as_integrated(track, propagator.to_radius(track, 40, in_vacuum), field, -1, cylinder(40),
                       0.05);
}

TEST(Propagation, GoesTheWayAskedAndSaysWhatItNeverReaches) {
  const Propagator propagator(run3(), 0.5);
  const Track curler = at_first_row(7, 0.1);
  const auto go = [&](double radius, Direction direction) {
    return propagator.to_radius(curler, radius, {.direction = direction, .material = false});
  };
  expect_as_integrated(curler, go(60, Direction::forward), uniform(0.5), 1, cylinder(60));
  expect_as_integrated(curler, go(60, Direction::nearest), uniform(0.5), -1, cylinder(60));
  EXPECT_FALSE(go(400, Direction::nearest));
  EXPECT_FALSE(propagator.to_radius(curler, 120, {.max_arc = 20}));
  EXPECT_FALSE(propagator.to_plane(at_first_row(1, 0), {{0, 0, 0}, {0, 0, 1}}));
  EXPECT_FALSE(Propagator(run3(), 0).to_beam_line(curler, 0, 0, {.direction = Direction::forward}));
  // A slow proton ranges out in the gas, where a pion goes on.
  const Track slow = track_of({160, 0, 0, 0, 0.04, 0.002}, 1, 1.5);
  EXPECT_TRUE(propagator.to_plane(slow, {{0, 0, 5}, {0, 0, 1}}));
  EXPECT_FALSE(propagator.to_plane(slow, {{0, 0, 5}, {0, 0, 1}}, {.mass = 0.938}));
}

TEST(Propagation, NamesWhatMakesNoSense) {
  const Propagator propagator(run3(), 0.5);
  const auto names = [](const char* cause) {
    return testing::ThrowsMessage<Error>(testing::HasSubstr(cause));
  };
  const Track good = at_first_row(1);
  Track bad = good;
  bad.px = NAN;
  EXPECT_THAT([&] { (void)propagator.to_radius(bad, 10); }, names("pT is nan"));
  EXPECT_THAT([&] { (void)propagator.to_radius(good, -1); }, names("radius is -1"));
  EXPECT_THAT([&] { (void)propagator.to_plane(good, {}); }, names("normal is 0"));
  EXPECT_THAT([&] { (void)propagator.to_point(good, {}, {.mass = 0}); }, names("mass is 0"));
  EXPECT_THAT([] { Propagator(run3(), tpc::FieldMap{}); }, names("map is empty"));
}

TEST(Propagation, FindsTheVertexOfTwoTracks) {
  // Those that part, those that cross again, and those that begin parallel, as from a photon.
  for (const double bz : {0.5, -0.5, 0.0}) {
    for (const double opening : {0.4, -0.4, 0.0}) {
      SCOPED_TRACE(testing::Message() << bz << " T, " << opening);
      const auto daughter = [&](int charge, double pt) {
        const auto p = std::polar(pt, 0.3 + charge * opening / 2);
        const Phase birth{20, 5, -7, p.real(), p.imag(), pt * (0.5 + charge * opening / 9)};
        const Phase end = integrate(birth, charge, uniform(bz), 1, cylinder(85));
        return track_of(end, charge, std::atan2(end[1], end[0]));
      };
      const auto met =
          Propagator(run3(), bz)
              .closest_approach(daughter(1, 0.3), daughter(-1, 0.7), in_vacuum, in_vacuum);
      ASSERT_TRUE(met);
      EXPECT_LT(met->distance, 1e-3);
      if (bz == 0 && opening == 0) continue;
      EXPECT_LT(std::hypot(met->vertex.x - 20, met->vertex.y - 5, met->vertex.z + 7),
                opening == 0 ? 0.3 : 1e-3);
    }
  }
}

TEST(Propagation, HasUnitPullsAtTheTrueVertex) {
  for (const auto species : {tpc::app::Species::pion, tpc::app::Species::proton}) {
    const SimulatedEvent event = tpc::app::simulate(
        run3(),
        {.particles = 400, .min_pt = 0.3, .max_eta = 0.4, .species = {species}, .secondaries = 0},
        3);
    const tpc::PropagationOptions options{.mass = event.truth.particles[0].mass};
    const tpc::Tracks tracks =
        Tracker(on_cpu().set("tpc.mass", std::to_string(options.mass)))(event.clusters);
    const Propagator propagator(run3(), 0.5);
    std::array<Moments, 5> pulls;
    Moments pair_chi2;
    std::optional<Track> previous;
    for (const auto& [particle, found] : match_truth(tracks, event.truth).findable) {
      if (found.size() != 1) continue;
      const tpc::app::ParticleState& b = particle.birth;
      const Track track = propagator.to_beam_line(found[0], 0, 0, options).value();
      const Parameters miss =
          in_frame(phase_of(track), track.charge, track.alpha) -
          in_frame({b.x, b.y, b.z, b.px, b.py, b.pz}, particle.charge, track.alpha);
      for (std::size_t i = 0; i < 5; ++i) pulls[i].add(miss[i] / std::sqrt(element(track, i, i)));
      if (previous) {
        pair_chi2.add(
            propagator.closest_approach(*previous, found[0], options, options).value().chi2);
      }
      previous = found[0];
    }
    ASSERT_GT(pair_chi2.count, 350);
    EXPECT_NEAR(pair_chi2.mean(), 1, 0.25);
    for (const Moments& pull : pulls) {
      EXPECT_NEAR(pull.mean(), 0, 0.17) << &pull - pulls.data();
      EXPECT_NEAR(pull.rms(), 1, 0.12) << &pull - pulls.data();
    }
  }
}

TEST(Propagation, LosesTheEnergyThatTheSimulationLoses) {
  tpc::app::Flight flight{{90, 0}, 0, {0.2, 0}, 0.1, 0.938, 1};
  const Track from = track_of({90, 0, 0, 0.2, 0, 0.1}, 1, 0);
  while (std::abs(flight.position) < 200) {
    flight.advance(0.1, 0.5);
    flight.ionise(run3().gas, 0.1);
  }
  const Propagator propagator(run3(), 0.5);
  const Track to = propagator.to_radius(from, 200, {.mass = flight.mass}).value();
  const double loss = momentum_of(from) - flight.momentum();
  ASSERT_GT(loss, 0.005);
  EXPECT_NEAR(momentum_of(from) - momentum_of(to), loss, 0.02 * loss);
  const Track back = propagator.to_radius(to, 90, {.mass = flight.mass}).value();
  EXPECT_NEAR(momentum_of(back), momentum_of(from), 0.02 * loss);
}

}  // namespace
}  // namespace gpureco::test
