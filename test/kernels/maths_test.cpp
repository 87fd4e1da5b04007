// maths.h against the C library in double precision, and every backend's bits against the host's.
#include "Base/kernel/maths.h"

#include <bit>
#include <cmath>
#include <limits>
#include <numbers>
#include <random>

#include "test/kernels/device.hpp"

namespace gpureco::test {
namespace {

using Limits = std::numeric_limits<float>;

struct Function {
  std::string name;
  float stated_ulp;
  float (*ours)(float, float);
  double (*exact)(double, double);
};

#define UNARY(name, ulp)                                   \
  {#name, ulp, [](float x, float) { return name##_f(x); }, \
   [](double x, double) { return std::name(x); }},
#define BINARY(name, ulp) \
  {#name, ulp, name##_f, [](double x, double y) { return std::name(x, y); }},
const std::vector<Function> functions = {UNARY_FUNCTIONS(UNARY) BINARY_FUNCTIONS(BINARY)};

/// Limits, the edges of each function's branches, and the floats nearest to multiples of pi / 2.
std::vector<float> hard_arguments() {
  std::vector<float> arguments;
  for (const float x : {0.0F,           Limits::min(), 0.5F,
                        1.0F,           2.0F,          2.5F,
                        3.0F,           88.72284F,     103.97208F,
                        1024.0F,        0x1p23F,       0x1p24F,
                        0x1p31F,        pi_f / 4,      pi_f / 2,
                        pi_f,           252.89821F,    0x1.47d0fep34F,
                        0x1.f37c8ap95F, Limits::max(), Limits::infinity()}) {
    for (const u32 bits : {bits_of(x) - 1, bits_of(x), bits_of(x) + 1}) {
      arguments.insert(arguments.end(), {std::bit_cast<float>(bits), -std::bit_cast<float>(bits)});
    }
  }
  return arguments;
}

struct Arguments {
  std::vector<float> x, y;
};

/// All pairs of hard arguments, then pairs of any bits and pairs of everyday size, in turn.
Arguments arguments(std::size_t count) {
  Arguments pairs;
  const auto hard = hard_arguments();
  for (const float x : hard) {
    pairs.x.insert(pairs.x.end(), hard.size(), x);
    pairs.y.insert(pairs.y.end(), hard.begin(), hard.end());
  }
  std::mt19937 random(1);
  for (std::size_t i = pairs.x.size(); i < count; ++i) {
    std::uniform_real_distribution<float> size(-1, 1);
    const float scale = std::array{0.0F, 1.0F, 8.0F, 110.0F}[i % 4];
    for (auto* column : {&pairs.x, &pairs.y}) {
      column->push_back(scale > 0 ? scale * size(random) : std::bit_cast<float>(u32(random())));
    }
  }
  return pairs;
}

/// Infinite unless the sign is right, a NaN is the one NaN, and an overflow is an infinity.
double ulp_between(float ours, double exact) {
  const double wrong = HUGE_VAL;
  if (std::isnan(exact)) return bits_of(ours) == 0x7fc00000 ? 0 : wrong;
  if (std::isnan(ours) || std::signbit(ours) != std::signbit(exact)) return wrong;
  if (std::isinf(static_cast<float>(exact))) return std::isinf(ours) ? 0 : wrong;
  const int exponent = std::max(std::ilogb(exact), Limits::min_exponent - 1);
  return std::ldexp(std::abs(ours - exact), Limits::digits - 1 - exponent);
}

TEST(Maths, ErrorsAreWithinThoseStated) {
  const auto [x, y] = arguments(1 << 17);
  for (const Function& function : functions) {
    for (std::size_t i = 0; i < x.size(); ++i) {
      const bool grows = function.name == "pow" && std::isfinite(y[i]);
      const float allowed = function.stated_ulp * (grows ? std::max(1.0F, abs_f(y[i]) / 16) : 1);
      ASSERT_LE(ulp_between(function.ours(x[i], y[i]), function.exact(x[i], y[i])), allowed)
          << function.name << std::hexfloat << " of " << x[i] << ", " << y[i];
    }
  }
}

TEST(Maths, SignsAndKindsAreThoseOfC) {
  for (const float x : hard_arguments()) {
    EXPECT_EQ(is_nan_f(x), std::isnan(x)) << x;
    EXPECT_EQ(is_finite_f(x), std::isfinite(x)) << x;
    EXPECT_EQ(copysign_f(-2, x), std::copysign(2, x)) << x;
    float sine = 0, cosine = 0;
    sincos_f(x, &sine, &cosine);
    EXPECT_EQ(bits_of(sine), bits_of(sin_f(x))) << x;
    EXPECT_EQ(bits_of(cosine), bits_of(cos_f(x))) << x;
  }
  EXPECT_EQ(pi_f, std::numbers::pi_v<float>);
}

using MathsOnDevice = DeviceTest;
GPURECO_ON_EVERY_BACKEND(MathsOnDevice);

TEST_P(MathsOnDevice, LanesGiveTheBitsOfTheHostsFloats) {
  const auto [x, y] = arguments(1 << 15);
  const auto results = upload(std::vector<float>(functions.size() * x.size()));
  launch<library::apply_to_lanes>(x.size(), upload(x), upload(y), results);
  const std::vector<float> found = download(results);
  auto next = found.begin();
  for (const Function& function : functions) {
    for (std::size_t i = 0; i < x.size(); ++i) {
      ASSERT_EQ(bits_of(*next++), bits_of(function.ours(x[i], y[i])))
          << function.name << std::hexfloat << " of " << x[i] << ", " << y[i];
    }
  }
}

}  // namespace
}  // namespace gpureco::test
