// Turns each peak's window into a cluster's position, widths and charges. A lane has one peak.
#ifndef GPURECO_KERNELS_TPC_CLUSTERS_KERNELS_SHAPES_H
#define GPURECO_KERNELS_TPC_CLUSTERS_KERNELS_SHAPES_H

#include "Base/kernel/group.h"
#include "Kernels/Tpc/clusters/kernels/data.h"

/// A pulse's top is higher than the geometric mean of the pads on its two sides.
GR_DEFINE float dead_pad_gain = 1.25F;

/// Samples in steps of charge. `p` and `t` count from the peak.
typedef struct Window {
  vfloat cells[window_pads][window_bins];
} Window;

#define CELL(window, p, t) (window)->cells[(p) + pad_reach][(t) + time_reach]
#define FOR_PADS(p) GR_UNROLL for (int p = -pad_reach; p <= pad_reach; ++p)
#define FOR_BINS(t) GR_UNROLL for (int t = -time_reach; t <= time_reach; ++t)
#define FOR_CELLS(p, t) \
  FOR_PADS (p)          \
    FOR_BINS (t)

GR_FN int size_of(int x) { return x < 0 ? -x : x; }
/// The cells lie on square rings around the peak.
GR_FN int ring_of(int p, int t) { return max_i(size_of(p), size_of(t)); }
/// Either coordinate of the nearest cell on the next ring inside.
GR_FN int inward(int x, int ring) { return max_i(min_i(x, ring - 1), 1 - ring); }

/// A dead pad beside the peak gets its samples from the pads on its two sides.
GR_FN void load_window(Window* window, GR_GLOBAL const WindowBlock* block, u32 lane) {
  FOR_CELLS (p, t) {
    const int k = t + time_reach;
    const vint word = load_ints(block->columns[p + pad_reach][k / 2] + lane);
    CELL(window, p, t) = to_floats(word >> k % 2 * 16 & 0xffff);
  }
  GR_UNROLL for (int p = -1; p <= 1; p += 2) {
    const vmask is_dead =
        load_ints(block->columns[p + pad_reach][words_in_column - 1] + lane) >> 16 != 0;
    if (!any_lane(is_dead)) continue;
    FOR_BINS (t) {
      const vfloat guess = dead_pad_gain * vsqrt(CELL(window, 0, t) * CELL(window, 2 * p, t));
      CELL(window, p, t) = is_dead ? guess : CELL(window, p, t);
    }
  }
}

/// The higher of the cells through which a straight or a knight's way leads from here to the peak.
GR_FN vfloat way_in(const Window* window, int p, int t) {
  const int ring = ring_of(p, t), inner_p = inward(p, ring), inner_t = inward(t, ring);
  return vmax(CELL(window, inner_p, inner_t),
              CELL(window, size_of(p) == 1 ? 0 : inner_p, size_of(t) == 1 ? 0 : inner_t));
}

/// Whether the peak is only a bump on the side of a higher sample. Of equal ones the first counts.
GR_FN vmask is_bump(const Window* window, vfloat pass) {
  const vfloat peak = CELL(window, 0, 0);
  vmask found = no_lane();
  FOR_CELLS (p, t) {
    if (ring_of(p, t) != 2) continue;
    const bool is_earlier = t < 0 || (t == 0 && p < 0);
    const vmask is_higher = is_earlier ? CELL(window, p, t) >= peak : CELL(window, p, t) > peak;
    found |= is_higher & (way_in(window, p, t) >= pass * peak);
  }
  return found;
}

/// Whether `low`, on the way from the peak to `beyond`, is a valley between two clusters.
GR_FN vmask is_valley(vfloat peak, vfloat low, vfloat beyond, vfloat pass) {
  return low < pass * vmin(peak, beyond);
}

/// Gives each cell the highest of those on the next ring outside whose nearest it is.
GR_FN void look_outward(Window* beyond, const Window* window) {
  FOR_CELLS (p, t) CELL(beyond, p, t) = splat(0.0F);
  FOR_CELLS (p, t) {
    const int ring = ring_of(p, t);
    if (ring < 2) continue;
    vfloat* highest = &CELL(beyond, inward(p, ring), inward(t, ring));
    *highest = vmax(*highest, CELL(window, p, t));
  }
}

/// The peak's share of each sample. A valley is divided by the heights on its two sides, and what
/// lies behind it is the neighbour's.
GR_FN void find_shares(Window* shares, const Window* window, vfloat pass) {
  const vfloat peak = CELL(window, 0, 0);
  Window beyond;
  look_outward(&beyond, window);
  CELL(shares, 0, 0) = splat(1.0F);
  GR_UNROLL for (int ring = 1; ring <= time_reach; ++ring) {
    FOR_CELLS (p, t) {
      if (ring_of(p, t) != ring) continue;
      const vfloat charge = CELL(window, p, t), rival = CELL(&beyond, p, t);
      vfloat share = CELL(shares, inward(p, ring), inward(t, ring));
      if (ring > 1) {
        share = is_valley(peak, way_in(window, p, t), charge, pass) ? splat(0.0F) : share;
      }
      if (ring == 1 || size_of(t) == 2) {
        share = is_valley(peak, charge, rival, pass) ? share * peak / (peak + rival) : share;
      }
      CELL(shares, p, t) = share;
    }
  }
  // A neighbour that lies straight along a pad or a bin has flanks too.
  FOR_CELLS (p, t) {
    CELL(shares, p, t) = vmin(CELL(shares, p, t), vmin(CELL(shares, p, 0), CELL(shares, 0, t)));
  }
}

typedef struct Moments {
  vfloat sum, first, second;
} Moments;

GR_FN void add_charge(Moments* moments, vfloat charge, int place) {
  moments->sum += charge;
  moments->first += charge * (float)place;
  moments->second += charge * (float)(place * place);
}

GR_FN vint centre_in_steps(Moments moments, int reach) {
  const vfloat from_corner = moments.first / moments.sum + (float)reach;
  return vindex_of(from_corner * (float)steps_of_position + 0.5F, 0x7fff);
}

GR_FN vint sigma_in_steps(Moments moments) {
  const vfloat mean = moments.first / moments.sum;
  const vfloat variance = vmax(moments.second / moments.sum - mean * mean, splat(0.0F));
  return vindex_of(vsqrt(variance) * (float)steps_of_sigma + 0.5F, 0xff);
}

GR_FN vint in_counts(vfloat charge) {
  return vindex_of(vmax(charge * (1.0F / (float)steps_of_charge) + 0.5F, splat(1.0F)), 0xffff);
}

/// Stores the shapes of the peaks from `lane` on, and says which of them are clusters.
GR_FN vmask measure(GR_GLOBAL const WindowBlock* block, u32 lane, GR_GLOBAL ShapeBlock* shape) {
  Window window, shares;
  load_window(&window, block, lane);
  const vfloat pass = load_floats(block->pass + lane), zero = splat(0.0F);
  const vmask is_cluster = !is_bump(&window, pass);
  find_shares(&shares, &window, pass);

  Moments pad = {zero, zero, zero}, time = pad, damped = pad;
  vfloat in_bins[window_bins];
  FOR_BINS (t) in_bins[t + time_reach] = zero;
  FOR_PADS (p) {
    vfloat on_pad = zero;
    FOR_BINS (t) {
      const vfloat charge = CELL(&window, p, t) * CELL(&shares, p, t);
      on_pad += charge;
      in_bins[t + time_reach] += charge;
    }
    add_charge(&pad, on_pad, p);
  }
  // An inclined track spreads over several bins, and one large energy transfer would pull the
  // centre of gravity its way. So high bins count for less than their charge.
  FOR_BINS (t) {
    const vfloat charge = in_bins[t + time_reach];
    add_charge(&time, charge, t);
    add_charge(&damped, charge / (charge + in_bins[time_reach]), t);
  }

  const vint charges = in_counts(pad.sum) | in_counts(CELL(&window, 0, 0)) << 16;
  store_ints(shape->digit + lane, load_ints(block->digit + lane));
  store_ints(shape->centre + lane,
             centre_in_steps(pad, pad_reach) | centre_in_steps(damped, time_reach) << 16);
  store_ints(shape->sigmas + lane, sigma_in_steps(pad) | sigma_in_steps(time) << 16);
  store_ints(shape->charges + lane, is_cluster ? charges : splat_int(0));
  return is_cluster;
}

GR_FN void measure_peaks(Work work, GR_LOCAL GroupScratch* scratch, Capacity room,
                         GR_GLOBAL const WindowBlock* windows, GR_GLOBAL ShapeBlock* shapes,
                         GR_GLOBAL TileCounts* counts) {
  if (work.group >= work.items) return;
  const u32 peaks = counts[work.group].peaks;
  vint kept = splat_int(0);
  for (u32 i = work.thread * GR_LANES; i < peaks; i += work.threads * GR_LANES) {
    const u32 block = work.group * room.size + i / block_peaks;
    const vmask is_cluster = measure(windows + block, i % block_peaks, shapes + block);
    kept += count_of(is_cluster & (lane_indices(i) < (int)peaks));
  }
  const u32 clusters = group_sum(work, scratch, (u32)sum_of_lanes(kept));
  if (work.thread == 0) counts[work.group].clusters = clusters;
}

#endif
