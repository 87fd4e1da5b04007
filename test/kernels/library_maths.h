// Kernels that use maths.h and symmetric.h. Their buffers hold one column after the other.
#include "Base/kernel/maths.h"
#include "Base/kernel/symmetric.h"

GR_FN void apply_to_lanes(Work work, GR_GLOBAL const float* x, GR_GLOBAL const float* y,
                          GR_GLOBAL float* results) {
  GR_FOR_EACH_PACK (i, work, work.items) {
    u32 column = 0;
#define PUT(value) store_floats(results + i + work.items * column++, value);
#define PUT_UNARY(name, ulp) PUT(v##name(load_floats(x + i)))
#define PUT_BINARY(name, ulp) PUT(v##name(load_floats(x + i), load_floats(y + i)))
    UNARY_FUNCTIONS(PUT_UNARY)
    BINARY_FUNCTIONS(PUT_BINARY)
  }
}

GR_FN void invert_in_lanes(Work work, GR_GLOBAL float* columns) {
  enum { size = GR_SYM_SIZE(inverted_rows) };
  GR_FOR_EACH_PACK (i, work, work.items) {
    vfloat c[size];
    for (u32 k = 0; k < size; ++k) c[k] = load_floats(columns + k * work.items + i);
    vsym_invert(c, inverted_rows);
    for (u32 k = 0; k < size; ++k) store_floats(columns + k * work.items + i, c[k]);
  }
}
