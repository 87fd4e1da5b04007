// A second module, which raises no errors.
#include "Base/kernel/dialect.h"

/// The result shows in which order several of these ran.
GR_FN void mix_in(Work work, GR_GLOBAL const u32* from, u32 salt, GR_GLOBAL u32* to) {
  GR_FOR_EACH (i, work, work.items) to[i] = 3 * to[i] + from[i] + salt;
}

GR_FN void amplify(Work work, GR_CONSTANT const u32* gain, GR_GLOBAL const u32* from,
                   GR_GLOBAL u32* to) {
  GR_FOR_EACH (i, work, work.items) to[i] = *gain * from[i];
}
