// Cells that touch by a side or a corner are one cluster: union-find on the sorted cells.
#include "Base/kernel/atomics.h"

// A key is the event within its batch, the module, u and v, so the cells of two events never touch.
// Pixels count from 1 in it, so that a neighbour's key is a plain sum.
enum { next_u = 1 << 16 };
GR_FN u64 key_of(u32 event, u32 module, u32 u, u32 v) {
  return (u64)event << 52 | (u64)module << 32 | (u + 1) << 16 | (v + 1);
}
GR_FN u32 module_of(u64 key) { return (u32)(key >> 32) & last_module; }
GR_FN int u_of(u64 key) { return (int)(key >> 16 & 0xFFFF) - 1; }
GR_FN int v_of(u64 key) { return (int)(key & 0xFFFF) - 1; }

GR_FN void make_keys(Work work, GR_GLOBAL const u32* event_starts, u32 events,
                     GR_GLOBAL const u32* modules, GR_GLOBAL const u16* us, GR_GLOBAL const u16* vs,
                     GR_GLOBAL u64* keys, GR_GLOBAL u32* parents) {
  u32 event = 0;
  GR_FOR_EACH (cell, work, work.items) {
    while (event + 1 < events && event_starts[event + 1] <= cell) ++event;
    keys[cell] = key_of(event, modules[cell], us[cell], vs[cell]);
    parents[cell] = cell;
  }
}

/// On its way it lets each cell skip its parent, which keeps the paths short.
GR_FN u32 root_of(GR_GLOBAL u32* parents, u32 cell) {
  for (u32 parent = load_atomic(&parents[cell]); parent != cell;) {
    const u32 next = load_atomic(&parents[parent]);
    if (next != parent) fetch_min(&parents[cell], next);
    cell = parent;
    parent = next;
  }
  return cell;
}

/// The later root goes under the earlier one. So in whatever order the threads come, a cluster's
/// root ends up as its first cell.
GR_FN void join(GR_GLOBAL u32* parents, u32 a, u32 b) {
  while ((a = root_of(parents, a)) != (b = root_of(parents, b))) {
    const u32 later = max_u(a, b);
    if (compare_and_swap(&parents[later], later, min_u(a, b)) == later) return;
  }
}

/// The first of the cells before `end` whose key is at least this one; else `end`.
GR_FN u32 first_from(GR_GLOBAL const u64* keys, u32 end, u64 key) {
  u32 begin = 0;
  while (begin < end) {
    const u32 middle = begin + (end - begin) / 2;
    if (keys[middle] < key) {
      begin = middle + 1;
    } else {
      end = middle;
    }
  }
  return begin;
}

GR_FN void join_neighbours(Work work, GR_GLOBAL const u64* keys, GR_GLOBAL u32* parents) {
  GR_FOR_EACH (cell, work, work.items) {
    if (cell > 0 && keys[cell] - keys[cell - 1] <= 1) join(parents, cell, cell - 1);
    const u64 below = keys[cell] - next_u;
    for (u32 other = first_from(keys, cell, below - 1); keys[other] <= below + 1; ++other) {
      join(parents, cell, other);
    }
  }
}

GR_FN void label_cells(Work work, GR_GLOBAL u32* parents, GR_GLOBAL u32* roots,
                       GR_GLOBAL u32* is_root) {
  GR_FOR_EACH (cell, work, work.items) {
    roots[cell] = root_of(parents, cell);
    is_root[cell] = roots[cell] == cell;
  }
}
