#include "test/Kernels/reference_fit.hpp"

#include <cmath>
#include <complex>
#include <numbers>
#include <vector>

namespace gpureco::test {
namespace {

using Point = std::complex<double>;
using Vector = std::vector<double>;
using Matrix = std::vector<Vector>;

constexpr double pion_mass = 0.13957;

/// In the global frame.
struct Flight {
  Point at;
  double z, phi, dip, q_over_p;
};

double dot(const Vector& a, const Vector& b, std::size_t count) {
  double sum = 0;
  for (std::size_t i = 0; i < count; ++i) sum += a[i] * b[i];
  return sum;
}

/// The lower triangle L with L L^T = matrix.
Matrix cholesky(Matrix matrix) {
  for (std::size_t i = 0; i < matrix.size(); ++i) {
    for (std::size_t j = 0; j <= i; ++j) {
      const double rest = matrix[i][j] - dot(matrix[i], matrix[j], j);
      matrix[i][j] = i == j ? std::sqrt(rest) : rest / matrix[j][j];
    }
  }
  return matrix;
}

/// L^-1 v, so that a^T matrix^-1 b is the product of two whitened vectors.
Vector whiten(const Matrix& lower, Vector v) {
  for (std::size_t i = 0; i < v.size(); ++i) v[i] = (v[i] - dot(lower[i], v, i)) / lower[i][i];
  return v;
}

class Model {
 public:
  Model(const tpc::Detector& detector, double bz, std::span<const tpc::Cluster> clusters)
      : detector_(detector), bz_(bz), clusters_(clusters) {}

  /// The predicted minus the measured y and z of each cluster. At cluster `kinked` the track is
  /// deflected by the two angles.
  Vector residuals(const TrackParameters& p, std::size_t kinked = ~0UL, Point kink = {}) {
    const double dip = std::atan(p[3]);
    Flight flight{Point(local(0).real(), p[0]) * axis(0), p[1], std::arg(axis(0)) + std::asin(p[2]),
                  dip, p[4] * std::cos(dip)};
    Vector result;
    flights_.clear();
    paths_.clear();
    for (std::size_t i = 0; i < clusters_.size(); ++i) {
      paths_.push_back(fly_to(flight, i));
      flights_.push_back(flight);
      result.push_back((flight.at / axis(i)).imag() - local(i).imag());
      result.push_back(flight.z - clusters_[i].z);
      if (i != kinked) continue;
      flight.phi += kink.real() / std::cos(flight.dip);
      flight.dip += kink.imag();
    }
    return result;
  }

  /// The covariance of the residuals: cluster errors, and a kink at each cluster for the gas
  /// halfway to its neighbours.
  Matrix covariance(const TrackParameters& p) {
    const Vector nominal = residuals(p);
    Matrix result = cluster_errors();
    const Vector paths = paths_;
    const double momentum = 1 / std::abs(flights_[0].q_over_p);
    const double beta_p = momentum * momentum / std::hypot(momentum, pion_mass);
    for (std::size_t i = 0; i + 1 < clusters_.size(); ++i) {
      const double path = (paths[i] + paths[i + 1]) / 2;
      const double angle = 0.0136 / beta_p * std::sqrt(path / detector_.gas.radiation_length);
      for (const Point kink : {Point(angle, 0), Point(0, angle)}) {
        add_outer_product(result, nominal, residuals(p, i, kink));
      }
    }
    return result;
  }

 private:
  [[nodiscard]] Point axis(std::size_t i) const {
    const double degrees =
        detector_.first_sector_angle + clusters_[i].sector * 360.0 / detector_.sectors;
    return std::polar(1.0, degrees * std::numbers::pi / 180);
  }
  [[nodiscard]] Point local(std::size_t i) const {
    return Point(clusters_[i].x, clusters_[i].y) / axis(i);
  }

  /// Takes the flight to the plane of cluster i. Returns the length of the way.
  double fly_to(Flight& flight, std::size_t i) const {
    const double curvature = -0.00299792458 * bz_ * flight.q_over_p / std::cos(flight.dip);
    const double from = std::arg(std::polar(1.0, flight.phi) / axis(i));
    const double dx = local(i).real() - (flight.at / axis(i)).real();
    const double turn = std::asin(std::sin(from) + curvature * dx) - from;
    flight.at += std::polar(1.0, flight.phi) * (std::polar(1.0, turn) - 1.0) / Point(0, curvature);
    flight.phi += turn;
    flight.z += turn / curvature * std::tan(flight.dip);
    const double path = turn / curvature / std::cos(flight.dip);
    lose_energy(flight, path);
    return path;
  }

  void lose_energy(Flight& flight, double path) const {
    const tpc::Gas& gas = detector_.gas;
    const double momentum = 1 / std::abs(flight.q_over_p);
    const double energy = std::hypot(momentum, pion_mass);
    const double beta2 = std::pow(momentum / energy, 2);
    const double logarithm =
        std::log(2 * 0.511e6 * std::pow(momentum / pion_mass, 2) / gas.mean_excitation);
    const double loss = 0.307e-3 * gas.z_over_a * gas.density * (logarithm - beta2) / beta2 * path;
    flight.q_over_p *= momentum / std::sqrt(std::pow(energy - loss, 2) - pion_mass * pion_mass);
  }

  [[nodiscard]] Matrix cluster_errors() const {
    Matrix result(2 * clusters_.size(), Vector(2 * clusters_.size()));
    for (std::size_t i = 0; i < clusters_.size(); ++i) {
      const auto variance = [&](const tpc::ClusterError& error, double slope) {
        return std::pow(error.base, 2) +
               std::pow(error.diffusion, 2) * (detector_.drift_length - std::abs(flights_[i].z)) +
               std::pow(error.angular * slope, 2) * detector_.rows[clusters_[i].row].pad_length;
      };
      const double phi = flights_[i].phi - std::arg(axis(i));
      result[2 * i][2 * i] = variance(detector_.error_y, std::tan(phi));
      result[2 * i + 1][2 * i + 1] =
          variance(detector_.error_z, std::tan(flights_[i].dip) / std::cos(phi));
    }
    return result;
  }

  static void add_outer_product(Matrix& sum, const Vector& from, Vector to) {
    for (std::size_t i = 0; i < to.size(); ++i) {
      to[i] -= from[i];
      for (std::size_t j = 0; j <= i && to[i] != 0; ++j) sum[i][j] += to[i] * to[j];
    }
  }

  const tpc::Detector& detector_;
  double bz_;
  std::span<const tpc::Cluster> clusters_;
  std::vector<Flight> flights_;  ///< Of the last call of `residuals`, at each cluster.
  Vector paths_;                 ///< The same, from the cluster before.
};

Matrix whitened_derivatives(Model& model, const Matrix& lower, const TrackParameters& parameters) {
  constexpr double nudge = 1e-6;
  const Vector nominal = model.residuals(parameters);
  Matrix derivatives;
  for (std::size_t k = 0; k < parameters.size(); ++k) {
    TrackParameters nudged = parameters;
    nudged[k] += nudge;
    Vector change = model.residuals(nudged);
    for (std::size_t i = 0; i < change.size(); ++i) change[i] = (change[i] - nominal[i]) / nudge;
    derivatives.push_back(whiten(lower, change));
  }
  return derivatives;
}

std::array<TrackParameters, 5> inverse_of_products(const Matrix& vectors) {
  Matrix products(5, Vector(5));
  Matrix units(5, Vector(5));
  for (std::size_t i = 0; i < 5; ++i) {
    for (std::size_t j = 0; j < 5; ++j)
      products[i][j] = dot(vectors[i], vectors[j], vectors[i].size());
    units[i][i] = 1;
  }
  const Matrix lower = cholesky(products);
  for (Vector& unit : units) unit = whiten(lower, unit);
  std::array<TrackParameters, 5> inverse{};
  for (std::size_t i = 0; i < 5; ++i) {
    for (std::size_t j = 0; j < 5; ++j) inverse[i][j] = dot(units[i], units[j], 5);
  }
  return inverse;
}

}  // namespace

ReferenceFit reference_fit(const tpc::Detector& detector, double bz,
                           std::span<const tpc::Cluster> clusters, const TrackParameters& guess) {
  Model model(detector, bz, clusters);
  const Matrix lower = cholesky(model.covariance(guess));
  ReferenceFit fit{.parameters = guess};
  for (int iteration = 0; iteration < 4; ++iteration) {
    const Vector residuals = whiten(lower, model.residuals(fit.parameters));
    const Matrix derivatives = whitened_derivatives(model, lower, fit.parameters);
    fit.covariance = inverse_of_products(derivatives);
    fit.chi2 = dot(residuals, residuals, residuals.size());
    for (std::size_t j = 0; j < 5; ++j) {
      const double gradient = dot(derivatives[j], residuals, residuals.size());
      for (std::size_t i = 0; i < 5; ++i) fit.parameters[i] -= fit.covariance[i][j] * gradient;
    }
  }
  return fit;
}

}  // namespace gpureco::test
