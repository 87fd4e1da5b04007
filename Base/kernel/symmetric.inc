// The functions of symmetric.h, which includes this once for floats and once for lanes.
#define GR_BELOW(i, n) GR_UNROLL for (int i = 0; i < (n); ++i)

GR_FN void GR_SYM(zero)(GR_REAL* c, int n) {
  GR_BELOW (i, n) GR_BELOW (j, i + 1) c[sym_at(i, j)] = GR_ALL(0.0F);
}

/// C += other
GR_FN void GR_SYM(add)(GR_REAL* c, int n, const GR_REAL* other) {
  GR_BELOW (i, n) GR_BELOW (j, i + 1) c[sym_at(i, j)] += other[sym_at(i, j)];
}

/// C += weight v v^T, as in the normal equations of a fit.
GR_FN void GR_SYM(add_outer)(GR_REAL* c, int n, const GR_REAL* v, GR_REAL weight) {
  GR_BELOW (i, n) GR_BELOW (j, i + 1) c[sym_at(i, j)] += (v[i] * weight) * v[j];
}

/// product = C v. The two vectors must not overlap.
GR_FN void GR_SYM(times)(const GR_REAL* c, int n, const GR_REAL* v, GR_REAL* product) {
  GR_BELOW (i, n) {
    product[i] = GR_ALL(0.0F);
    GR_BELOW (j, n) product[i] += c[sym_at(i, j)] * v[j];
  }
}

/// v^T C v
GR_FN GR_REAL GR_SYM(quadratic)(const GR_REAL* c, int n, const GR_REAL* v) {
  GR_REAL product[sym_max_rows];
  GR_SYM(times)(c, n, v, product);
  GR_REAL sum = GR_ALL(0.0F);
  GR_BELOW (i, n) sum += v[i] * product[i];
  return sum;
}

/// result = J C J^T, for a Jacobian of `rows` rows of n, row by row. `result` must not overlap C.
GR_FN void GR_SYM(transform)(const GR_REAL* c, int n, const GR_REAL* jacobian, int rows,
                             GR_REAL* result) {
  GR_SYM(zero)(result, rows);
  GR_BELOW (i, rows) {
    GR_REAL product[sym_max_rows];
    GR_SYM(times)(c, n, jacobian + i * n, product);
    GR_BELOW (j, i + 1) GR_BELOW (k, n) result[sym_at(i, j)] += jacobian[j * n + k] * product[k];
  }
}

// A sparse Jacobian costs far less as a product of the next two.

/// Transforms a covariance as when parameter i gains `factor` times another parameter j.
GR_FN void GR_SYM(shear)(GR_REAL* c, int n, int i, int j, GR_REAL factor) {
  const GR_REAL before = c[sym_at(i, j)];
  GR_BELOW (k, n) {
    if (k != i) c[sym_at(i, k)] += factor * c[sym_at(j, k)];
  }
  c[sym_at(i, i)] += factor * (before + c[sym_at(i, j)]);
}

/// Transforms a covariance as when parameter i is multiplied by `factor`.
GR_FN void GR_SYM(stretch)(GR_REAL* c, int n, int i, GR_REAL factor) {
  GR_BELOW (k, n) c[sym_at(i, k)] *= factor;
  c[sym_at(i, i)] *= factor;
}

/// The Kalman update of parameters p and their covariance, by a measurement of p[i]. Returns its
/// chi2. Where `use` is false, that is 0, and finite parameters and covariances keep their values.
GR_FN GR_REAL GR_SYM(update)(GR_REAL* c, int n, GR_REAL* p, int i, GR_REAL value, GR_REAL variance,
                             GR_MASK use) {
  const GR_REAL weight = use ? 1.0F / (c[sym_at(i, i)] + variance) : GR_ALL(0.0F);
  const GR_REAL residual = use ? value - p[i] : GR_ALL(0.0F);
  GR_REAL column[sym_max_rows];
  GR_BELOW (k, n) column[k] = c[sym_at(i, k)];
  GR_BELOW (k, n) p[k] += (column[k] * weight) * residual;
  GR_SYM(add_outer)(c, n, column, -weight);
  return residual * residual * weight;
}

/// Inverts a positive definite matrix in place. Returns false for any other, and zeroes it.
GR_FN GR_MASK GR_SYM(invert)(GR_REAL* c, int n) {
  GR_MASK definite = GR_ALL(1.0F) > 0.0F;
  // Gauss and Jordan's elimination, in the form that keeps the symmetry. It leaves minus the inverse.
  GR_BELOW (k, n) {
    GR_REAL column[sym_max_rows];
    GR_BELOW (i, n) column[i] = c[sym_at(i, k)];
    const GR_REAL weight = 1.0F / column[k];
    definite = definite & (column[k] >= 0x1p-126F) & (weight > 0.0F);
    GR_SYM(add_outer)(c, n, column, -weight);
    GR_BELOW (i, n) c[sym_at(i, k)] = i == k ? -weight : column[i] * weight;
  }
  GR_BELOW (i, n) GR_BELOW (j, i + 1) c[sym_at(i, j)] = definite ? -c[sym_at(i, j)] : GR_ALL(0.0F);
  return definite;
}

#undef GR_BELOW
#undef GR_SYM
#undef GR_REAL
#undef GR_MASK
#undef GR_ALL
