// A cluster's hit is the charge-weighted mean of its cells.

GR_FN void add_moments(Work work, GR_GLOBAL const u64* keys, GR_GLOBAL const u32* order,
                       GR_GLOBAL const u32* roots, GR_GLOBAL const float* charges,
                       GR_GLOBAL Moments* moments) {
  GR_FOR_EACH (cell, work, work.items) {
    const u32 root = roots[cell];
    const float charge = charges[order[cell]];
    add_fixed(&moments[root].charge, charge);
    add_fixed(&moments[root].u, charge * (float)(u_of(keys[cell]) - u_of(keys[root])));
    add_fixed(&moments[root].v, charge * (float)(v_of(keys[cell]) - v_of(keys[root])));
    fetch_add(&moments[root].cells, 1);
  }
}

GR_FN void place_hits(Work work, GR_GLOBAL const Placement* geometry, u32 modules,
                      GR_GLOBAL const u64* keys, GR_GLOBAL const u32* hits_before,
                      GR_GLOBAL const Moments* moments, GR_GLOBAL Hit* hits,
                      GR_GLOBAL u32* occupancy) {
  GR_FOR_EACH (cell, work, work.items) {
    const Moments sums = moments[cell];
    if (sums.cells == 0) continue;  // It is no root.
    const u64 key = keys[cell];
    const u32 module = module_of(key);
    // NaN is the one value that differs from itself.
    if (module >= modules || geometry[module].origin[0] != geometry[module].origin[0]) {
      raise_error(work, unknown_module, module, 0, 0);
      continue;
    }
    const float u = (float)u_of(key) + float_of_fixed(sums.u) / float_of_fixed(sums.charge);
    const float v = (float)v_of(key) + float_of_fixed(sums.v) / float_of_fixed(sums.charge);
    if (!(abs_f(u + v) < 0x1p20F)) raise_error(work, no_position, module, u_of(key), v_of(key));

    Hit hit = {module, sums.cells, {0.0F, 0.0F, 0.0F}};
    const Placement at = geometry[module];
    for (int i = 0; i < 3; ++i)
      hit.position[i] = at.origin[i] + (u * at.u_step[i] + v * at.v_step[i]);
    hits[hits_before[cell]] = hit;
    fetch_add(&occupancy[module], sums.cells);
  }
}

/// Its items are the events, and one more. Sorting has left each event's cells in its own range.
GR_FN void find_hit_starts(Work work, GR_GLOBAL const u32* event_starts,
                           GR_GLOBAL const u32* hits_before, GR_GLOBAL u32* hit_starts) {
  GR_FOR_EACH (event, work, work.items) hit_starts[event] = hits_before[event_starts[event]];
}
