// Small symmetric matrices, such as covariances: sym_invert for floats, vsym_invert for lanes.
//
// A matrix of n rows is a private array of its lower triangle, row by row. Give n as a constant:
// the loops then unroll, and the matrix stays in registers.
//
//     float c[GR_SYM_SIZE(2)] = {4.0F, 1.0F, 3.0F};
//     if (sym_invert(c, 2)) chi2 = sym_quadratic(c, 2, residuals);
#ifndef GPURECO_BASE_KERNEL_SYMMETRIC_H
#define GPURECO_BASE_KERNEL_SYMMETRIC_H

#include "Base/kernel/lanes.h"

/// The length of the array.
#define GR_SYM_SIZE(n) ((n) * ((n) + 1) / 2)

GR_NAMESPACE(gpureco)

enum { sym_max_rows = 8 };

/// Where the element of row i and column j lies.
GR_FN int sym_at(int i, int j) { return i > j ? GR_SYM_SIZE(i) + j : GR_SYM_SIZE(j) + i; }

#define GR_SYM(name) sym_##name
#define GR_REAL float
#define GR_MASK bool
#define GR_ALL(x) (x)
#include "Base/kernel/symmetric.inc"

#define GR_SYM(name) vsym_##name
#define GR_REAL vfloat
#define GR_MASK vmask
#define GR_ALL(x) splat(x)
#include "Base/kernel/symmetric.inc"

GR_END_NAMESPACE

#endif
