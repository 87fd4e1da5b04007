// The known answer that a device gives before it has a chain: all that the same bits rest on.
// Answer a of item i is answers[a * items + i].
#include "Base/kernel/lanes.h"

/// In [1, 2), with a mantissa that looks random.
GR_FN vfloat scrambled(vint index, int salt) {
  const vint low = (index * 7919 + salt) & 0xfff;
  const vint high = (low * low + index * 1237) & 0x7ff;
  return vfrom_bits(0x3f800000 | (high << 12) | low);
}

GR_FN void test_arithmetic(Work work, GR_GLOBAL u32* answers) {
  GR_FOR_EACH_PACK (i, work, work.items) {
    const vfloat x = scrambled(lane_indices(i), 17);
    const vfloat y = scrambled(lane_indices(i + work.items), 2203);
    const vfloat tiny = x * 0x1p-120F * (y * 0x1p-15F);
    const vfloat results[5] = {x / y, vsqrt(x * y), x * y - x,  // Fused, it rounds otherwise.
                               tiny, tiny * 0x1p100F};          // A denormal, made and used.
    for (u32 answer = 0; answer < 5; ++answer) {
      GR_FOR_LANES (lane) {
        answers[answer * work.items + i + lane] = (u32)int_lane_of(vbits_of(results[answer]), lane);
      }
    }
  }
}

/// Local memory, barriers and atomics, on what the kernel before has left.
GR_FN void test_groups(Work work, GR_LOCAL u32* sum, GR_GLOBAL u32* answers) {
  if (work.thread == 0) *sum = work.group;
  GR_BARRIER();
  GR_FOR_THREADS (i, work, 0, work.items) fetch_add_local(sum, answers[i] >> (work.group % 32));
  GR_BARRIER();
  if (work.thread != work.threads - 1) return;
  answers[5 * work.items + work.group] = *sum;
  fetch_add(answers + 6 * work.items + work.group % 3, *sum);
  store_max(answers + 7 * work.items + work.group % 3, *sum);
}
