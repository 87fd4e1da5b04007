// What the clusteriser's kernels share with the host code that launches them.
//
// A channel is a pad's place in its sector: the rows lie end to end, with empty channels around
// each. The sectors lie end to end in time likewise, so one number gives a digit's sector and time
// bin: its moment. A part is a stretch of moments, and its bins count from its start.
#ifndef GPURECO_KERNELS_TPC_CLUSTERS_KERNELS_DATA_H
#define GPURECO_KERNELS_TPC_CLUSTERS_KERNELS_DATA_H

#include "Base/kernel/types.h"

GR_NAMESPACE(gpureco::tpc::detail::clusters)

/// A cluster is made of the samples within so many pads and bins of its peak: its window.
enum { pad_reach = 2, time_reach = 3 };
enum { window_pads = 2 * pad_reach + 1, window_bins = 2 * time_reach + 1 };

/// The image of a sector has the last so many bins of each channel.
enum { ring_bins = 8 };

/// A part has so many empty bins before its first digit and after its last.
enum { part_margin = ring_bins, max_part_bins = 1 << 15 };

enum { highest_adc = 1023, steps_of_charge = 16, steps_of_position = 64, steps_of_sigma = 32 };

typedef struct PadPlane {
  u32 sectors;
  u32 channels;
  /// The first channel, and in the high half the number of pads: 0 for a row that is not there.
  int rows[256];
  /// By row: two peaks are one cluster if the samples between them stay above this share of the
  /// lower one.
  float passes[256];
} PadPlane;

typedef struct Part {
  u32 first_time;    ///< Of the frame.
  u32 frame_bins;    ///< A sector has `time_reach` more.
  int first_moment;  ///< That of bin 0.
  u32 time_origin;
  /// The digits whose peaks count. Those before and after only fill their windows.
  u32 own_begin, own_end;
} Part;

/// The digits of one bin.
typedef struct BinRange {
  u32 begin, end;
} BinRange;

typedef struct Outcome {
  u32 is_irregular;  ///< A digit is bad or out of order, and the host must see which.
  u32 clusters;
} Outcome;

/// So many peaks lie side by side in each field of a block, for the lanes to load at once.
enum { block_peaks = 16, words_in_column = (window_bins + 1) / 2 };

typedef struct WindowBlock {
  int digit[block_peaks];
  float pass[block_peaks];  ///< That of its row.
  /// For each pad its samples, two in a word, and after the last one whether the pad is dead.
  int columns[window_pads][words_in_column][block_peaks];
} WindowBlock;

/// All in steps.
typedef struct ShapeBlock {
  int digit[block_peaks];
  int centre[block_peaks];   ///< From the window's corner: the pad in the low half, and the time.
  int sigmas[block_peaks];   ///< Likewise.
  int charges[block_peaks];  ///< The total, and the peak's. 0 for a peak that makes no cluster.
} ShapeBlock;

typedef struct TileCounts {
  u32 peaks, clusters;
} TileCounts;

typedef struct ClusterRecord {
  float pad, time;
  u16 q_max, q_total;
  u8 sector, row;
  u8 sigma_pad, sigma_time;  ///< In steps.
} ClusterRecord;

GR_END_NAMESPACE

#endif
