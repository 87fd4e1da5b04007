// What the host and the kernels of the compression share. Every number here is part of the format.
#ifndef GPURECO_KERNELS_TPC_COMPRESSION_DATA_H
#define GPURECO_KERNELS_TPC_COMPRESSION_DATA_H

#include "Base/kernel/types.h"

GR_NAMESPACE(gpureco::tpc::detail::ctf)

/// A cluster in whole steps: 64 to a pad or time bin, and 32 for the widths.
typedef struct Packed {
  u32 time;  ///< From its block's first.
  u32 pad;
  u16 q_max, q_total;
  u8 sector, row, sigma_pad, sigma_time;
} Packed;

enum {
  steps_per_pad = 64,
  most_rows = 255,
  most_pads = 4096,
  /// A block's times, and the size of every coded value, are below 2 to the power of this.
  value_bits = 19,
  /// A stream is what one thread codes. Only a block's last may have fewer clusters.
  stream_clusters = 512,
  most_cluster_values = 8,
  state_words = 2,  ///< A stream begins with the coder's state.
  most_stream_words = stream_clusters * most_cluster_values + state_words,
  widest_peak = 255,  ///< In half steps.
  memory_length = 32  ///< The model treats all clusters of a leg alike from this one on.
};

/// Lengths are in units of which the last row's x has 2^20.
typedef struct Row {
  int x;
  int pad_length;
  int log_pad_length;  ///< 256 log2(pad_length), to the nearest.
  int pad_width;
  int per_pad_width;  ///< 2^30 / pad_width
  int pads;
} Row;

/// The shares of a residual that go into a leg's state, in 65536ths.
typedef struct Gains {
  int y, slope, bend;
  int time, rate;
} Gains;

/// All that the model knows beforehand.
typedef struct Layout {
  int sectors;  ///< On one side.
  int row_count;
  int cos_sector, sin_sector;  ///< Of the angle between two sectors, in 65536ths.
  Row rows[most_rows];
  Gains gains[memory_length];          ///< By the leg's clusters so far, less one.
  int reciprocals[memory_length + 2];  ///< 65536 / n
  /// The share of a Gaussian's area in its highest sample, in 65536ths: by its sigma in half steps,
  /// and by the steps from its centre to that sample.
  u16 heights[widest_peak + 1][steps_per_pad / 2 + 1];
} Layout;

/// Every value is coded with the table of its context. These are the first table of each kind.
enum {
  size_classes = 16,
  step_tables = 0,
  jump_tables = step_tables + 10,
  start_pad_tables = jump_tables + 2,
  start_time_tables = start_pad_tables + size_classes,
  pad_tables = start_time_tables + size_classes + 1,
  time_tables = pad_tables + size_classes + 2,
  q_total_tables = time_tables + size_classes + 2,
  sigma_pad_tables = q_total_tables + 4 * size_classes + 1,
  sigma_time_tables = sigma_pad_tables + 2 * size_classes,
  q_max_tables = sigma_time_tables + 2 * size_classes,
  table_count = q_max_tables + 3 * size_classes
};

enum {
  symbol_count = 144,  ///< Enough for every value, with its sign.
  slot_bits = 15,      ///< A table shares out 2^15 slots among its symbols.
  index_bits = 9
};

/// It stands for the values from `base` * 2^plain_bits on, which the plain bits tell apart.
typedef struct Symbol {
  u16 start, end;  ///< Its slots.
  short base;
  u16 plain_bits;
} Symbol;

typedef struct Table {
  Symbol symbols[symbol_count];
  u8 index[1 << index_bits];  ///< The symbol of every 64th slot.
} Table;

GR_END_NAMESPACE

#endif
