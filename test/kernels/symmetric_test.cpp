// symmetric.h against products of full matrices in double precision.
#include "Base/kernel/symmetric.h"

#include <array>
#include <cmath>
#include <random>

#include "test/kernels/device.hpp"

namespace gpureco::test {
namespace {

constexpr int rows = inverted_rows;
using Packed = std::array<float, GR_SYM_SIZE(rows)>;
using Row = std::array<float, rows>;
using Square = std::array<float, std::size_t{rows} * rows>;
constexpr double tolerance = 2e-5;

template <class Array>
Array random_array(std::mt19937& random) {
  Array array;
  for (float& element : array) element = std::uniform_real_distribution<float>(-1, 1)(random);
  return array;
}

Packed random_covariance(std::mt19937& random) {
  Packed c;
  sym_zero(c.data(), rows);
  for (int i = 0; i < 4 * rows; ++i) {
    sym_add_outer(c.data(), rows, random_array<Row>(random).data(), 0.25F);
  }
  return c;
}

double between(const float* left, const Packed& c, const float* right) {
  double sum = 0;
  for (int k = 0; k < rows * rows; ++k) {
    sum += double{left[k / rows]} * c[sym_at(k / rows, k % rows)] * right[k % rows];
  }
  return sum;
}

void expect_transformed(const Packed& found, const Packed& c, const Square& jacobian, int size) {
  for (int i = 0, next = 0; i < size; ++i) {
    for (int j = 0; j <= i; ++j) {
      EXPECT_NEAR(found[next++], between(&jacobian[i * rows], c, &jacobian[j * rows]), tolerance);
    }
  }
}

TEST(Symmetric, ProductsAreThoseOfFullMatrices) {
  std::mt19937 random(1);
  const Packed c = random_covariance(random);
  const auto dense = random_array<Square>(random);
  EXPECT_NEAR(sym_quadratic(c.data(), rows, dense.data()), between(&dense[0], c, &dense[0]),
              tolerance);
  Packed found{};
  sym_transform(c.data(), rows, dense.data(), 3, found.data());
  expect_transformed(found, c, dense, 3);

  Square sparse{};
  for (int i = 0; i < rows; ++i) sparse[i * rows + i] = i == 4 ? -2 : 1;
  sparse[1 * rows + 3] = 0.5F;
  found = c;
  sym_shear(found.data(), rows, 1, 3, 0.5F);
  sym_stretch(found.data(), rows, 4, -2);
  expect_transformed(found, c, sparse, rows);
}

TEST(Symmetric, TheInverseUndoesTheProduct) {
  std::mt19937 random(2);
  Packed c = random_covariance(random);
  const auto v = random_array<Row>(random);
  Row product, back;
  sym_times(c.data(), rows, v.data(), product.data());
  ASSERT_TRUE(sym_invert(c.data(), rows));
  sym_times(c.data(), rows, product.data(), back.data());
  for (int i = 0; i < rows; ++i) EXPECT_NEAR(back[i], v[i], tolerance);
}

TEST(Symmetric, OnlyAPositiveDefiniteMatrixIsInverted) {
  using Three = std::array<float, 3>;
  for (Three c : {Three{1, 2, 1}, {1, 1, 1}, {0, 0, 1}, {1, NAN, 1}, {1, 0, INFINITY}}) {
    EXPECT_FALSE(sym_invert(c.data(), 2));
    EXPECT_EQ(c, Three{});
  }
}

TEST(Symmetric, AnUpdateAddsTheWeightOfItsMeasurement) {
  std::mt19937 random(3);
  const Packed before = random_covariance(random);
  Packed c = before;
  Row p{};
  EXPECT_EQ(sym_update(c.data(), rows, p.data(), 2, NAN, 0.5F, false), 0);
  EXPECT_EQ(c, before);
  EXPECT_FLOAT_EQ(sym_update(c.data(), rows, p.data(), 2, 3, 0.5F, true),
                  9 / (before[sym_at(2, 2)] + 0.5F));

  Packed expected = before;
  Packed weight{};
  weight[sym_at(2, 2)] = 2;
  sym_invert(expected.data(), rows);
  sym_add(expected.data(), rows, weight.data());
  sym_invert(expected.data(), rows);
  for (std::size_t k = 0; k < c.size(); ++k) EXPECT_NEAR(c[k], expected[k], tolerance);
  for (int i = 0; i < rows; ++i) EXPECT_NEAR(p[i], expected[sym_at(i, 2)] * 2 * 3, tolerance);
}

using SymmetricOnDevice = DeviceTest;
GPURECO_ON_EVERY_BACKEND(SymmetricOnDevice);

TEST_P(SymmetricOnDevice, LanesGiveTheBitsOfTheHostsFloats) {
  constexpr std::size_t count = 64;
  std::mt19937 random(4);
  std::vector<float> columns(count * Packed().size());
  std::vector<float> expected = columns;
  for (std::size_t i = 0; i < count; ++i) {
    Packed c = i % 3 == 0 ? random_array<Packed>(random) : random_covariance(random);
    for (std::size_t k = 0; k < c.size(); ++k) columns[k * count + i] = c[k];
    sym_invert(c.data(), rows);
    for (std::size_t k = 0; k < c.size(); ++k) expected[k * count + i] = c[k];
  }
  const auto buffer = upload(columns);
  launch<library::invert_in_lanes>(count, buffer);
  EXPECT_EQ(download(buffer), expected);
}

}  // namespace
}  // namespace gpureco::test
