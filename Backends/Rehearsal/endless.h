// The kernel behind `inject_fault = hang`.
#include "Base/kernel/dialect.h"

/// Nothing ever sets the word, which a compiler cannot know.
GR_FN void spin_for_ever(Work work, GR_GLOBAL u32* zero) {
  while (is_first_thread(work) && fetch_add(zero, 0) == 0) {
  }
}
