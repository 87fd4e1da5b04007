#include "Base/kernel/dialect.h"

GR_FN void look_up(Work work, GR_GLOBAL const u32* table, GR_GLOBAL const u32* keys,
                   GR_GLOBAL u32* values) {
  GR_FOR_EACH (i, work, work.items) values[i] = table[keys[i]];
}
