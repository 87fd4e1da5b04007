// Small kernels that use every kind of argument, for the tests of the backends.
#include "Base/kernel/lanes.h"

GR_FN void apply_line(Work work, GR_CONSTANT const Line* line, GR_GLOBAL const float* x,
                      GR_GLOBAL float* y) {
  GR_FOR_EACH_PACK (i, work, work.items) {
    store_floats(y + i, vsqrt(vabs(load_floats(x + i))) * line->slope + line->offset);
  }
}

GR_FN void sum_tiles(Work work, GR_LOCAL u32* sum, GR_GLOBAL const u32* values, u32 tile_size,
                     GR_GLOBAL u32* sums) {
  if (work.thread == 0) *sum = 0;
  GR_BARRIER();
  GR_FOR_THREADS (i, work, 0, tile_size) fetch_add_local(sum, values[work.group * tile_size + i]);
  GR_BARRIER();
  if (work.thread == 0) sums[work.group] = *sum;
}

GR_FN void look_up(Work work, GR_GLOBAL const u32* table, u32 table_size, Capacity capacity,
                   GR_GLOBAL u32* values) {
  if (!fits(work, capacity, work.items)) return;
  GR_FOR_EACH (i, work, work.items) {
    if (values[i] < table_size) {
      values[i] = table[values[i]];
    } else {
      raise_error(work, not_in_table, i, values[i], 0);
    }
  }
}
