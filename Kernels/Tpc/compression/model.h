// What is coded of a cluster, what is expected of it, and with which table: the same code for both
// directions. It must not change within a format version.
//
// A stream is a row of legs; a cluster on no track is a leg of one. A leg's first cluster is coded
// from the first of the leg before, and the others from the leg so far. `known` is always the
// number of the leg's clusters before this one.
#ifndef GPURECO_KERNELS_TPC_COMPRESSION_MODEL_H
#define GPURECO_KERNELS_TPC_COMPRESSION_MODEL_H

#include "Kernels/Tpc/compression/coder.h"
#include "Kernels/Tpc/compression/leg.h"

/// A cluster's first value. A step above 0 is so many rows outward on the leg, in the same sector.
enum {
  start_in_same_row = 0,
  start_in_other_row = -1,  ///< Then follows how many rows later, counted through all sectors.
  turn_to_lower_pads = -2,  ///< After a turn follows how many rows outward.
  turn_to_higher_pads = -3
};

/// Running means have so many parts to a step, or to a step of a logarithm.
GR_DEFINE int fine = 256;
/// A cluster so many steps from where it was expected is another particle's: the leg begins anew.
GR_DEFINE int lost_distance = 512;

/// A cluster while it is coded.
typedef struct Values {
  int sector, row, pad, time, sigma_pad, sigma_time, q_max, q_total;
} Values;

/// Running means over a leg.
typedef struct Means {
  int log_charge;  ///< Of q_total over the pad's length, at the leg's present angle.
  int sigma_pad, sigma_time;
  int pad_miss, time_miss;  ///< The sizes of the residuals.
} Means;

typedef struct Model {
  GR_GLOBAL const Layout* layout;
  int step, sector, row, pad;  ///< Of the last cluster.
  int pad_move;                ///< From the cluster before that.
  int start_row, start_time;   ///< Of the last leg.
  int start_gap;               ///< The mean time between the starts in a row.
  Leg leg;
  Means means;
  int peak_scale;  ///< What the stream has shown of q_max over that of a Gaussian, in 65536ths.
  int peak_trust;  ///< The weight of a cluster's own widths for q_max, in 65536ths.
  int faults;      ///< 0 unless a value was out of its range.
} Model;

GR_FN Model first_model(GR_GLOBAL const Layout* layout) {
  const Means none = {0, 0, 0, 0, 0};
  const Leg leg = leg_from(layout->rows, 0, 0);
  const Model model = {layout, 0, 0, 0, 0, 0, 0, 0, 0, leg, none, one, one / 2, 0};
  return model;
}

/// Codes a value that lies between 0 and `last`. Whatever a damaged file holds, the result does.
GR_FN int code_up_to(Model* model, Coder* coder, int table, int expected, int actual, int last) {
  const int value = code(coder, table, expected, actual);
  const int held = (int)min_u((u32)value, (u32)last);
  model->faults |= held ^ value;
  return held;
}

/// One of `size_classes`, with `per_octave` of them to a factor of two, from 2^first on.
GR_FN int size_class(int log, int first, int per_octave) {
  return between((log - first * octave) * per_octave >> 8, 0, size_classes - 1);
}

/// Moves a running mean of `count` values, this one included.
GR_FN int moved(const Model* model, int mean, int difference, int count) {
  return mean + share_of(difference, model->layout->reciprocals[count]);
}

/// The sector next to this one. Pads count against the azimuth on the second side.
GR_FN int sector_after(GR_GLOBAL const Layout* layout, int sector, int turn) {
  const int first = sector < layout->sectors ? 0 : layout->sectors;
  const int next = sector + (first == 0 ? turn : -turn);
  if (next < first) return next + layout->sectors;
  return next < first + layout->sectors ? next : first;
}

/// For the encoder.
GR_FN int step_to(const Model* model, const Values* cluster, bool continues) {
  if (!continues) {
    const int row = cluster->sector * model->layout->row_count + cluster->row;
    return row == model->start_row ? start_in_same_row : start_in_other_row;
  }
  if (cluster->sector == model->sector) return cluster->row - model->row;
  const bool is_higher = cluster->sector == sector_after(model->layout, model->sector, 1);
  return is_higher ? turn_to_higher_pads : turn_to_lower_pads;
}

/// Legs end at the last row, turn at a row's ends, and have their holes in runs.
GR_FN int step_table(const Model* model) {
  const int last_pad = (model->layout->rows[model->row].pads - 1) * steps_per_pad;
  const int next = model->pad + model->pad_move;
  const int inside = min_i(next, last_pad - next);
  const int at_edge = (inside < 0 ? 2 : 0) + (2 * next > last_pad ? 1 : 0);
  const int history = model->leg.clusters < 4 ? model->leg.clusters : model->step == 1 ? 0 : 4;
  if (model->row == model->layout->row_count - 1) return step_tables + 9;
  return step_tables + (inside < steps_per_pad && history != 1 ? 5 + at_edge : history);
}

/// Takes the leg and its means to the next cluster's row.
GR_FN void follow(Model* model, int turn, GR_GLOBAL const Row* to) {
  GR_GLOBAL const Row* from = &model->layout->rows[model->row];
  Means* means = &model->means;
  if (turn != 0) {
    means->log_charge +=
        (logarithm(turn_leg(&model->leg, model->layout, turn)) - 16 * octave) * fine;
  }
  const int growth = advance_leg(&model->leg, model->layout, to);
  means->log_charge += share_of(growth, 369 * fine);  // 256 log2(1 + g) is about 369 g.
  const int widening =
      from->pad_width == to->pad_width ? one : (int)scaled(from->pad_width, to->per_pad_width, 14);
  const int sigma = means->sigma_pad + share_of(means->sigma_pad, 3 * growth >> 2);
  means->sigma_pad = min_i(share_of(sigma, widening), 255 * fine);
  means->pad_miss =
      min_i(means->pad_miss + share_of(means->pad_miss, growth), lost_distance * fine);
}

/// Codes the sector and the row. Returns `known`.
GR_FN int code_row(Model* model, Coder* coder, Values* cluster, bool continues) {
  GR_GLOBAL const Layout* layout = model->layout;
  const int step = code(coder, step_table(model), 0, step_to(model, cluster, continues));
  const bool starts = step == start_in_same_row || step == start_in_other_row;
  const int last = (starts ? 2 * layout->sectors : 1) * layout->row_count - 1;
  int row = starts ? model->start_row : model->row + max_i(step, 0);
  if (step < 0) {
    const int actual = (starts ? cluster->sector * layout->row_count : 0) + cluster->row;
    row = code_up_to(model, coder, jump_tables + (starts ? 0 : 1), row, actual, last);
  }
  model->faults |= step < turn_to_higher_pads || row > last ? 1 : 0;
  model->step = step;
  if (starts) {
    model->start_row = row;
    cluster->sector = row / layout->row_count;
    cluster->row = row - cluster->sector * layout->row_count;
    return 0;
  }
  const int turn = step > 0 ? 0 : step == turn_to_lower_pads ? -1 : 1;
  cluster->sector = turn == 0 ? model->sector : sector_after(layout, model->sector, turn);
  cluster->row = min_i(row, last);
  follow(model, turn, &layout->rows[cluster->row]);
  return model->leg.clusters;
}

/// Returns the logarithm of q_total over the leg's usual one.
GR_FN int code_charge(Model* model, Coder* coder, Values* cluster, int known) {
  const int log_length = model->layout->rows[cluster->row].log_pad_length;
  const int log_usual = (model->means.log_charge >> 8) + log_length;
  const int young = (known < 2 ? 0 : size_classes) + size_class(log_usual, 4, 2);
  const int old = 2 * size_classes + between((log_usual >> 6) - 16, 0, 2 * size_classes - 1);
  const int table = q_total_tables + (known == 0 ? 4 * size_classes : known < 6 ? young : old);
  const int expected = known == 0 ? 0 : power(log_usual - octave / 4);
  cluster->q_total = code_up_to(model, coder, table, expected, cluster->q_total, 65535);
  const int log = logarithm(cluster->q_total + 1);
  // Energy loss has a long tail upwards, which says little of the next cluster.
  const int excess = between(log - log_usual, -2 * octave, octave);
  const int mean = moved(model, model->means.log_charge, excess * fine, known + 1);
  model->means.log_charge = known == 0 ? (log - log_length) * fine : limited(mean, 1 << 24);
  return excess;
}

GR_FN int code_sigma(Model* model, Coder* coder, int tables, int* mean, int actual, int known) {
  const int size = size_class(logarithm(*mean), 11, known < 3 ? 2 : 4);
  const int table = tables + (known == 0 ? 0 : known < 3 ? max_i(size, 1) : size_classes + size);
  const int expected = known == 0 ? 20 : (*mean + fine / 2) >> 8;
  const int sigma = code_up_to(model, coder, table, expected, actual, 255);
  // Two clusters that have fused are far wider than their neighbours.
  const int difference = limited(sigma * fine - *mean, (*mean >> 2) + 4 * fine);
  *mean = known == 0 ? sigma * fine : moved(model, *mean, difference, min_i(known + 1, 12));
  return sigma;
}

/// A leg's second and third cluster have tables of their own.
GR_FN int miss_table(const Model* model, int mean_miss, int known) {
  const int log = logarithm(mean_miss) + (model->step < 0 ? octave / 2 : 0);
  return known < 3 ? size_classes + known - 1 : size_class(log, 10, 3);
}

GR_FN int next_miss(const Model* model, int mean, int residual, int known) {
  const int miss = min_i(magnitude(residual) * fine, 3 * mean + fine);
  return known < 3 ? mean : moved(model, mean, miss - mean, min_i(known + 1, 16));
}

/// Codes the pad and the time, and puts them into the leg.
GR_FN void code_position(Model* model, Coder* coder, Values* cluster, int known, int log_excess) {
  GR_GLOBAL const Row* row = &model->layout->rows[cluster->row];
  Means* means = &model->means;
  const int pad = known == 0 ? 0 : expected_pad(&model->leg, row);
  const int pad_table = known == 0 ? start_pad_tables + size_class(logarithm(row->pads), 5, 5)
                                   : pad_tables + miss_table(model, means->pad_miss, known);
  cluster->pad =
      code_up_to(model, coder, pad_table, pad, cluster->pad, row->pads * steps_per_pad - 1);

  const bool follows_start = model->step == start_in_same_row;
  int time = follows_start ? model->start_time : 0;
  int time_table = start_time_tables +
                   (follows_start ? size_class(logarithm(model->start_gap), 3, 1) : size_classes);
  if (known != 0) {
    // The more charge, the more of it came from one collision in the gas.
    const int share = known < 3 ? 0 : 320 + (log_excess >> 1);
    time = expected_time(&model->leg, row, cluster->pad - pad, share);
    time_table = time_tables + miss_table(model, means->time_miss, known);
  }
  cluster->time = code_up_to(model, coder, time_table, time, cluster->time, (1 << value_bits) - 1);

  if (follows_start) model->start_gap += (magnitude(cluster->time - time) - model->start_gap) / 8;
  if (known == 0) model->start_time = cluster->time;
  const int distance = max_i(magnitude(cluster->pad - pad), magnitude(cluster->time - time));
  if (known == 0 || (known > 1 && distance > lost_distance)) {
    model->leg = leg_from(row, cluster->pad, cluster->time);
    means->pad_miss = means->time_miss = 14 * fine;
  } else {
    update_leg(&model->leg, model->layout, row, cluster->pad, cluster->time);
    means->pad_miss = next_miss(model, means->pad_miss, cluster->pad - pad, known);
    means->time_miss = next_miss(model, means->time_miss, cluster->time - time, known);
  }
}

/// The share of the highest sample, in one direction. `wider` is by how much the cluster's own
/// width exceeds the leg's mean.
GR_FN int height(const Model* model, int mean_sigma, int wider, int position) {
  const int sigma = mean_sigma + share_of(wider, model->peak_trust);
  const int offset = ((position + steps_per_pad / 2) & (steps_per_pad - 1)) - steps_per_pad / 2;
  return model->layout
      ->heights[between((sigma + fine / 4) >> 7, 0, widest_peak)][magnitude(offset)];
}

/// The peak is that of a Gaussian with the cluster's charge and widths. How far to trust its own
/// widths over the leg's means depends on the clusteriser, so the stream learns it.
GR_FN void code_peak(Model* model, Coder* coder, Values* cluster, int known) {
  const Means* means = &model->means;
  const int pad_wider = cluster->sigma_pad * fine - means->sigma_pad;
  const int time_wider = cluster->sigma_time * fine - means->sigma_time;
  const long share = scaled(height(model, means->sigma_pad, pad_wider, cluster->pad),
                            height(model, means->sigma_time, time_wider, cluster->time), 16);
  const int peak = (int)scaled(share * cluster->q_total, model->peak_scale, 28);  // In 16ths.
  const int wider = limited(pad_wider + time_wider, 8 * fine);
  const int kind = known < 3 ? 0 : magnitude(wider) < 8 * fine ? 1 : 2;
  const int table = q_max_tables + kind * size_classes + size_class(logarithm(peak), 6, 2);
  cluster->q_max = code_up_to(model, coder, table, (peak + 8) >> 4, cluster->q_max, 65535);
  const int sign = 1 | (16 * cluster->q_max - peak) >> 31;
  model->peak_scale = max_i(model->peak_scale + sign * 256, 0);
  model->peak_trust = between(model->peak_trust - (sign * wider >> 1), 0, one);
}

/// `continues` tells the encoder that the cluster is on the leg of the one before.
GR_FN void code_cluster(Model* model, Coder* coder, Values* cluster, bool continues) {
  const int known = code_row(model, coder, cluster, continues);
  const int log_excess = code_charge(model, coder, cluster, known);
  Means* means = &model->means;
  cluster->sigma_pad =
      code_sigma(model, coder, sigma_pad_tables, &means->sigma_pad, cluster->sigma_pad, known);
  cluster->sigma_time =
      code_sigma(model, coder, sigma_time_tables, &means->sigma_time, cluster->sigma_time, known);
  code_position(model, coder, cluster, known, log_excess);
  code_peak(model, coder, cluster, known);
  model->pad_move = model->step > 0 ? cluster->pad - model->pad : 0;
  model->sector = cluster->sector;
  model->row = cluster->row;
  model->pad = cluster->pad;
}

#endif
