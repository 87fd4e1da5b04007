// A second module, with no errors of its own.
#include "Base/kernel/lanes.h"

/// The result shows in which order several of these ran.
GR_FN void mix_in(Work work, GR_GLOBAL const u32* from, u32 salt, GR_GLOBAL u32* to) {
  GR_FOR_EACH (i, work, work.items) to[i] = 3 * to[i] + from[i] + salt;
}

GR_FN void amplify(Work work, GR_CONSTANT const u32* gain, GR_GLOBAL const u32* from,
                   GR_GLOBAL u32* to) {
  GR_FOR_EACH (i, work, work.items) to[i] = *gain * from[i];
}

/// Writes to `second`, wherever the index leads.
GR_FN void poke(Work work, GR_GLOBAL u32* first, GR_GLOBAL u32* second, int index) {
  if (is_first_thread(work)) first[0] = second[index] = 0x12345678U;
}

GR_FN void ask(Work work, GR_CONSTANT const Capacity* room, u32 needed) {
  fits(work, *room, needed);
}

/// Writes what index_of and vindex_of make of x.
GR_FN void slot(Work work, GR_LOCAL u32* index, float x, u32 last, GR_GLOBAL u32* found) {
  if (!is_first_thread(work)) return;
  *index = index_of(x, last);
  found[0] = *index;
  found[1] = any_lane(vindex_of(splat(x), last) != (int)*index) ? 0 : *index;
}
