#include "Base/kernel/dialect.h"

GR_FN void add_one(Work work, GR_GLOBAL u32* values) {
  GR_FOR_EACH (i, work, work.items) ++values[i];
}
