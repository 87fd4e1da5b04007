#include "Standalone/Tpc/calibrate/error_fit.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>

#include "Base/error.hpp"
#include "Base/kernel/symmetric.h"
#include "Kernels/Tpc/detector_text.hpp"

namespace gpureco::tpc::app {
namespace {

constexpr int terms = error_terms.size();
/// The squares of the three terms, or the factors that go with them in a variance.
using Terms = std::array<double, terms>;
using TermFlags = std::array<bool, terms>;

/// A term is determined if its uncertainty is below this share of the typical variance, or of its
/// own.
constexpr double determined_share = 0.1;
constexpr std::size_t fewest_residuals = 500;
constexpr double least_base = 1.1e-4;  // cm. A detector needs more than 0.
/// Of the typical variance. With less, a straight track's cluster at the pads would count as exact.
constexpr double least_base_share = 0.01;
constexpr double settled_share = 1e-4;
constexpr int most_iterations = 100;

double sum_of_products(const Terms& a, const Terms& b) {
  return a[0] * b[0] + a[1] * b[1] + a[2] * b[2];
}

Terms squares_of(const ClusterError& e) {
  return {std::pow(e.base, 2), std::pow(e.diffusion, 2), std::pow(e.angular, 2)};
}

/// The factors at full drift, for a track at 45 degrees.
Terms reach_of(const Detector& detector) {
  return {1, detector.drift_length, detector.rows[detector.rows.size() / 2].pad_length};
}

double largest_change(const Terms& a, const Terms& b, const Terms& reach) {
  double change = 0;
  for (int i = 0; i < terms; ++i) change = std::max(change, std::abs(a[i] - b[i]) * reach[i]);
  return change;
}

/// One coordinate of a residual.
struct Sample {
  Sample(double residual, double fit_sigma, double drift, double pad_length, double slope)
      : square(residual * residual),
        fit_variance(fit_sigma * fit_sigma),
        factors{1, drift, pad_length * slope * slope} {}

  double square, fit_variance;
  Terms factors;
};

/// Fisher's scoring: a least-squares fit to the squared residuals, each weighted by the inverse of
/// its variance under the present terms. Its fixed point is the maximum of the likelihood.
class NormalEquations {
 public:
  void add(const Sample& sample, double variance, double kept_variance_share) {
    const double weight = 0.5 / (variance * variance);
    const double target = sample.square / kept_variance_share - sample.fit_variance;
    for (int i = 0; i < terms; ++i) {
      for (int j = 0; j < terms; ++j)
        matrix_[i][j] += weight * sample.factors[i] * sample.factors[j];
      right_[i] += weight * sample.factors[i] * target;
    }
    precision_ += 1 / variance;
    ++count_;
  }

  [[nodiscard]] double typical_variance() const { return count_ / precision_; }

  /// Infinite for the free terms if those cannot be told apart, and 0 for the others.
  [[nodiscard]] Terms uncertainties(const TermFlags& is_free) const {
    const Inverse inverse = invert(is_free);
    Terms result{};
    for (int i = 0; i < terms; ++i) {
      if (is_free[i]) result[i] = inverse.exists ? std::sqrt(inverse.at[i][i]) : INFINITY;
    }
    return result;
  }

  /// The best free terms that are not negative; the others keep their values.
  [[nodiscard]] Terms solve(const TermFlags& is_free, const Terms& values) const {
    const Terms lowest{std::max(least_base * least_base, least_base_share * typical_variance())};
    Terms best = values;
    best[0] = std::max(best[0], lowest[0]);
    for (unsigned at_bound = 0; at_bound < 1U << terms; ++at_bound) {
      TermFlags moves = is_free;
      Terms tried = values;
      for (int i = 0; i < terms; ++i) {
        if (!is_free[i] || (at_bound >> i & 1) == 0) continue;
        moves[i] = false;
        tried[i] = lowest[i];
      }
      const Terms push = gradient(tried);
      const Inverse inverse = invert(moves);
      for (int i = 0; i < terms; ++i) tried[i] += sum_of_products(inverse.at[i], push);
      const bool allowed = std::ranges::equal(tried, lowest, std::greater_equal());
      if (allowed && gain(tried) > gain(best)) best = tried;
    }
    return best;
  }

 private:
  struct Inverse {
    std::array<Terms, terms> at{};
    bool exists = false;
  };

  [[nodiscard]] Terms gradient(const Terms& at) const {
    Terms result = right_;
    for (int i = 0; i < terms; ++i) result[i] -= sum_of_products(matrix_[i], at);
    return result;
  }

  [[nodiscard]] double gain(const Terms& at) const {
    return sum_of_products(at, right_) + sum_of_products(at, gradient(at));
  }

  /// Of the free terms' part of the matrix. It is scaled to a diagonal of 1, which floats can hold.
  [[nodiscard]] Inverse invert(const TermFlags& is_free) const {
    Terms scale{};
    for (int i = 0; i < terms; ++i) scale[i] = is_free[i] ? 1 / std::sqrt(matrix_[i][i]) : 0;
    std::array<float, GR_SYM_SIZE(terms)> scaled{};
    for (int i = 0; i < terms; ++i) {
      for (int j = 0; j <= i; ++j) {
        scaled[sym_at(i, j)] = i == j ? 1 : static_cast<float>(matrix_[i][j] * scale[i] * scale[j]);
      }
    }
    Inverse inverse{.exists = sym_invert(scaled.data(), terms)};
    for (int i = 0; inverse.exists && i < terms; ++i) {
      for (int j = 0; j < terms; ++j) inverse.at[i][j] = scaled[sym_at(i, j)] * scale[i] * scale[j];
    }
    return inverse;
  }

  std::array<Terms, terms> matrix_{};
  Terms right_{};
  double precision_ = 0, count_ = 0;
};

/// The fit of one coordinate.
struct CoordinateFit {
  explicit CoordinateFit(const ClusterError& prior_error)
      : prior(squares_of(prior_error)), values(prior) {}

  [[nodiscard]] double variance_of(const Sample& sample) const {
    return sum_of_products(values, sample.factors) + sample.fit_variance;
  }

  /// Returns the largest change, as a share of the typical variance.
  double improve(const NormalEquations& equations, const Terms& reach) {
    const Terms before = values;
    values = equations.solve(is_free, values);
    uncertainties = equations.uncertainties(is_free);
    typical_variance = equations.typical_variance();
    return largest_change(values, before, reach) / typical_variance;
  }

  /// Gives the least determined term its prior value, if it is too uncertain. The base stays free,
  /// and takes up what the others cannot.
  bool fix_vaguest_term(const NormalEquations& equations, const Terms& reach) {
    const auto vagueness = [&](int i, const TermFlags& among) {
      return equations.uncertainties(among)[i] / std::max(typical_variance / reach[i], values[i]);
    };
    if (std::max(vagueness(1, is_free), vagueness(2, is_free)) < determined_share) return false;
    // Against the base alone, since a singular matrix would blame both.
    const bool is_diffusion =
        vagueness(1, {true, is_free[1], false}) > vagueness(2, {true, false, is_free[2]});
    const int term = is_diffusion ? 1 : 2;
    is_free[term] = false;
    values[term] = prior[term];
    return true;
  }

  [[nodiscard]] FittedError result() const {
    FittedError fitted{{}, {}, is_free, typical_variance};
    for (int i = 0; i < terms; ++i) {
      const double root = std::sqrt(values[i]);
      fitted.value.*error_terms[i] = static_cast<float>(root);
      fitted.uncertainty.*error_terms[i] =
          static_cast<float>(std::sqrt(values[i] + uncertainties[i]) - root);
    }
    return fitted;
  }

  Terms prior, values, uncertainties{};
  TermFlags is_free{true, true, true};
  double typical_variance = 0;
};

}  // namespace

ErrorFit fit_errors(std::span<const Residual> residuals, const Detector& prior, double max_chi2) {
  // The mean of a chi2 with two degrees of freedom below the cut, over the mean of all.
  const double kept_variance_share = 1 - 0.5 * max_chi2 / std::expm1(0.5 * max_chi2);
  const Terms reach = reach_of(prior);
  CoordinateFit y(prior.error_y);
  CoordinateFit z(prior.error_z);
  std::size_t kept = 0;
  for (int iteration = 0; iteration < most_iterations; ++iteration) {
    NormalEquations of_y;
    NormalEquations of_z;
    kept = 0;
    for (const Residual& r : residuals) {
      const double pad_length = prior.rows.at(r.row).pad_length;
      const Sample in_y(r.y, r.fit_sigma_y, r.drift, pad_length, r.slope_y);
      const Sample in_z(r.z, r.fit_sigma_z, r.drift, pad_length, r.slope_z);
      const double variance_y = y.variance_of(in_y);
      const double variance_z = z.variance_of(in_z);
      if (!(in_y.square / variance_y + in_z.square / variance_z < max_chi2)) continue;
      of_y.add(in_y, variance_y, kept_variance_share);
      of_z.add(in_z, variance_z, kept_variance_share);
      ++kept;
    }
    if (kept < fewest_residuals) {
      throw Error(ErrorKind::input,
                  fmt::format("only {} clusters lie well on tracks, and a calibration needs {}; "
                              "give more events, and check --detector and --bz",
                              kept, fewest_residuals));
    }
    if (std::max(y.improve(of_y, reach), z.improve(of_z, reach)) > settled_share) continue;
    const bool fixed_in_y = y.fix_vaguest_term(of_y, reach);
    if (!z.fix_vaguest_term(of_z, reach) && !fixed_in_y) break;
  }
  return {y.result(), z.result(), kept};
}

double change_between(const FittedError& fitted, const ClusterError& before,
                      const Detector& detector) {
  return largest_change(squares_of(fitted.value), squares_of(before), reach_of(detector)) /
         fitted.typical_variance;
}

std::string detector_file(const Detector& detector) {
  std::string text = fmt::format("sectors = {}\n", detector.sectors);
  Detector numbers = detector;
  std::string_view section;
  for (const detail::DetectorNumber& number : detail::detector_numbers()) {
    const std::size_t name_begin = number.key.find('.') + 1;  // 0 if there is no dot.
    if (name_begin > 0 && section != number.key.substr(0, name_begin - 1)) {
      section = number.key.substr(0, name_begin - 1);
      text += fmt::format("\n[{}]\n", section);
    }
    text += fmt::format("{} = {}\n", number.key.substr(name_begin), number.field(numbers));
  }
  text += "\n[rows]\nx,pad_length,pad_width,pads\n";
  for (const auto& [x, length, width, pads] : detector.rows) {
    text += fmt::format("{},{},{},{}\n", x, length, width, pads);
  }
  return text;
}

}  // namespace gpureco::tpc::app
