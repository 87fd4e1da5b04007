// What the TPC kernels share with the host code that launches them. Lengths are in cm.
//
// A wedge is a sector together with its twin across the central electrode. Its frame has x along
// the sector's axis and y along the pad rows. A layer is one pad row of one wedge.
#ifndef GPURECO_KERNELS_TPC_KERNELS_DATA_H
#define GPURECO_KERNELS_TPC_KERNELS_DATA_H

#include "Base/kernel/types.h"

GR_NAMESPACE(gpureco::tpc::detail)

enum { max_rows = 256, max_wedges = 64, max_passes = 8, max_events = 4096 };

/// The widths of the grid's fixed-point coordinates: y and z, and x.
enum { point_bits = 16, x_bits = 18 };

/// No cluster, candidate or end.
enum { none = -1 };

/// A cluster's claim holds its candidate's index in this many bits, below the candidate's score.
enum { candidate_bits = 23, max_candidates = 1 << candidate_bits };

/// The variance of a cluster coordinate is base + diffusion * drift + angular * pad length *
/// slope^2. In a time frame the charge stands in for the drift: see `reference_charge`.
typedef struct ErrorModel {
  float base, diffusion, angular;
} ErrorModel;

/// A cluster of a time frame that has this charge counts as one that drifted the whole way.
GR_DEFINE float reference_charge = 100.0F;

/// What the tracker accepts, and how little it trusts a first guess. `cuts_for` scales the lengths
/// from the detector.
typedef struct Cuts {
  float seed_curvature;  ///< 1/cm. So much is allowed for where dead rows stretch a seed.
  float seed_position_variance;
  float steepest_sin_phi;  ///< That is followed.
  float widest_search_variance;
  float search_chi2_share;  ///< Of the setting.
  float trusted_chi2;     ///< A cluster beyond it is kept, but weighs less and does not end a gap.
  float pad_edge_margin;  ///< So close to the last pad, a missing cluster is no hole.
  float twin_distance;    ///< Two tracks so close can be mistaken for each other.
  float max_separation;  ///< Of two rivals, on the rows that tell whether they have changed places.
  float min_exchange_chi2;  ///< What it must gain to change them back.
  float break_chi2;      ///< Between the two sides of a rival, above which they are not one track.
  float fused_chi2;      ///< The largest of a cluster that a rival shares.
  float min_held_share;  ///< Of a piece's clusters. The others may belong to tracks that cross it.
  float edge_drift;      ///< So close to the end of the drift volume, no other piece follows.
  float electrode_gap;   ///< Each side is moved out by this, where the grid keeps them apart.
  float curler_reach;    ///< A track is expected back if its circle stays within this radius.

  // Two ends that fail these are not worth a chi2.
  float max_sideways_miss, max_z_miss, max_overlap, max_gap;
  float max_tan_lambda_difference, min_cos_half_turn;
  float wall_chi2;  ///< The price of a way through the inner wall, where chance matches are likely.

  float sagitta_error;                           ///< Of an initial estimate.
  float prior_position_variance, prior_sagitta;  ///< So wide that the estimate only guides the fit.
} Cuts;

/// The detector, in the form that the kernels use.
typedef struct Geometry {
  u32 rows, wedges;
  u32 padded_sectors;  ///< Of both sides, rounded up to whole packs of lanes.
  float drift_length;
  float border_slope;  ///< y / x on the border between two wedges.

  float x_unit, y_unit, z_unit;  ///< Of the grid's fixed point. A time frame has its own z_unit.
  u32 is_continuous;             ///< Whether it is read out in time frames.

  Cuts cuts;
  ErrorModel error_y, error_z;
  float usual_width_y, usual_width_z;  ///< Of a time frame's clusters; 0 if not known.
  float gas_scattering;   ///< The scattering angle's variance in 1 cm, times (beta p)^2.
  float wall_scattering;  ///< The same for all material inside the first row.
  float gas_stopping;     ///< The factor of the Bethe formula, GeV/cm.
  float gas_logarithm;    ///< ln(2 m_e / I).

  float row_x[max_rows];
  float row_half_width[max_rows];
  float pad_length[max_rows], pad_width[max_rows];

  float alpha[max_wedges];  ///< The azimuth of each wedge's x axis.
  float cos_alpha[max_wedges], sin_alpha[max_wedges];
} Geometry;

/// Searches allow for this many times the angular term: a cluster that is missed costs more than
/// one that is taken wrongly.
GR_DEFINE float search_angular_scale = 4.0F;

/// What the distortions do to a track on each row. The search is among uncorrected clusters, and
/// allows for this as it does for scattering.
typedef struct Bending {
  u32 is_present;
  float inner_shift;       ///< The variance of the position on the first row.
  float across[max_rows];  ///< The variance of the angle in 1 cm, from shifts in y and z.
  float along[max_rows];   ///< The same from shifts in x, for a slope of 1.
  float jump[max_rows];    ///< The variance of the position across the central electrode.
} Bending;

/// Evenly spaced nodes: a value lies at (value - first) * per_step, from 0 to `last_node`.
typedef struct MapAxis {
  float first, per_step;
  u32 last_node;
} MapAxis;

/// The start of the condition "maps". A map that is absent has the start 0.
typedef struct Maps {
  u32 field_start;  ///< Of Bz and Br over the field at the origin, as two floats by [r][z].
  MapAxis r, z;
  u32 correction_start;  ///< Of x, y and z, in one word by [sector][pad][drift][row].
  MapAxis pad, drift;
  float x_unit, y_unit, z_unit;
  float largest_dz, dz_at_pads;
} Maps;

/// The widths of the correction's x, y and z, from the top of the word.
enum { correction_x_bits = 11, correction_y_bits = 11, correction_z_bits = 10 };

/// What may change from one event to the next.
typedef struct Parameters {
  float field;  ///< The curvature, 1/cm, for q/pT = 1 c/GeV. Positive turns anticlockwise.
  float mass;   ///< Assumed of every particle, GeV/c^2.
  float search_chi2, outlier_chi2, merge_chi2;
  u32 max_holes, min_clusters;
  u32 are_cosmics;  ///< Whether tracks pass through the detector, from above.
  Bending bending;
} Parameters;

/// The times between which the clusters of a time frame's slice lie, in bins.
typedef struct Slice {
  float first_time, last_time;
  float bin_length;  ///< The drift in one bin.
} Slice;

/// The part of the grid that one event of a batch has.
typedef struct Volume {
  u32 first_cell;     ///< Within each row.
  u32 bins;           ///< Along z, in each layer.
  u32 first_cluster;  ///< In the input.
} Volume;

/// The extent of the grid, which follows the input.
typedef struct Layout {
  u32 events;
  u32 row_cells;
  float z_unit;
  float gap;  ///< 0, or `electrode_gap`: distorted sides overlap, and so do those of a time frame.
  Volume volumes[max_events];
} Layout;

/// One search for seeds, on the rungs from `first_row` to `last_row`.
typedef struct Pass {
  u32 index;
  u32 first_row, last_row;
  float max_slope_y;    ///< dy/dx
  float max_slope_z;    ///< dz/dx
  float max_kink_chi2;  ///< How far from straight three clusters may be.
  float bending_share;  ///< Of Bending, that following allows for.
} Pass;

/// A group links so many clusters at a time.
enum { link_tile_size = 512 };

/// In the set of seeds, a word stands for so many clusters, a part for so many words, and a block
/// for so many parts. Parts and blocks take a word each.
enum {
  seed_fan = 32,
  seed_block_clusters = seed_fan * seed_fan * seed_fan,
  seed_block_words = 1 + seed_fan + seed_fan * seed_fan
};

/// Of one event.
typedef struct Capped {
  u32 links;     ///< Clusters with more possible neighbours than were tried.
  u32 searches;  ///< Steps of the Kalman filter with more clusters in reach than were tried.
  u32 matches;   ///< Ends of pieces with more possible partners than were tried.
} Capped;

/// Of the whole batch.
typedef struct Counters {
  u32 candidates, table_entries, rivals, tracks, cluster_ids;
  u32 candidates_before_pass[max_passes + 1];
} Counters;

// Buffers of single words have a type for each meaning, so that swapping two does not compile.
// clang-format off
typedef struct Point { u32 bits; } Point;              ///< z and y, in fixed point.
typedef struct Place { u32 bits; } Place;              ///< Row, wedge, and x or a shape.
typedef struct PlaceById { Place place; } PlaceById;   ///< In the order of the input.
typedef struct Fingerprint { u32 bits; } Fingerprint;  ///< Of a cluster's exact position.
typedef struct ClusterId { u32 id; } ClusterId;        ///< Of a cluster of the grid.
typedef struct Bucket { u32 index; } Bucket;           ///< Of an item that is to be sorted.
typedef struct CellStart { u32 first; } CellStart;     ///< The first cluster of a cell.
typedef struct DipStart { u32 first; } DipStart;       ///< The first end of a bucket of dips.
typedef struct RowStatus { u32 bits; } RowStatus;      ///< Of one row in one sector.
typedef struct SeedWord { u32 bits; } SeedWord;        ///< Of the set of seeds.
typedef struct Entry { int bits; } Entry;              ///< Of the table of candidates.
typedef struct Claim { u32 bits; } Claim;              ///< The best candidate on a cluster.
typedef struct Rival { u32 candidate; } Rival;         ///< One that has a rival.
typedef struct Holders { u32 count; } Holders;         ///< Of a cluster, among the rivals.
typedef struct DipKey { u32 steps; } DipKey;           ///< The bucket, and a place within it.
typedef struct OpenEnd { int end; } OpenEnd;
typedef struct Choice { int end; } Choice;             ///< The end that an end would continue in.
typedef struct Join { int end; } Join;                 ///< The end that it does continue in.
typedef struct MapWord { u32 bits; } MapWord;          ///< Of Maps, and the nodes after it.
typedef struct Ionisation { int bits; } Ionisation;    ///< Of a cluster: see fit/ionisation.h.
// clang-format on

/// The two neighbours that lie straightest with a cluster, as indices of the grid.
typedef struct Links {
  int inner, outer;
} Links;

/// What following has learnt of a candidate, besides its clusters.
typedef struct Candidate {
  Claim claim;
  Claim rival;  ///< The candidate with which it shares the most clusters, scored by their number.
  float error_scale;  ///< Its clusters' variances over those of the detector's description.
  u32 event;
} Candidate;

/// What is left of a candidate when it has given up the ends that others claim.
typedef struct Piece {
  u32 first_row, last_row;
  u32 clusters;  ///< 0 if nothing is left.
  u32 owned;     ///< Those that no better candidate claims.
  float error_scale;
  u32 event;
} Piece;

/// The track that a piece starts, if its size is not 0.
typedef struct TrackStart {
  int end;
  u32 size, event;
} TrackStart;

/// A track, and its place in the list of cluster ids.
typedef struct Listing {
  TrackStart start;
  u32 first_id;        ///< Among those of the batch.
  u32 first_event_id;  ///< Among those of its event.
} Listing;

/// A track's first leg, which is gathered in the column of its first piece.
typedef struct Leg {
  u32 piece;
  u32 first_row, last_row;
  float error_scale;
  float shift;         ///< |z| in the grid, less |z| in the detector.
  u32 starts_outside;  ///< Whether the track begins at this leg's outer end.
} Leg;

/// The shifts that keep a time frame's track in the drift volume.
typedef struct Window {
  float least, most;
  u32 is_fixed;  ///< Whether it crosses the central electrode, which tells its shift.
} Window;

/// What an end may be joined to, besides a further piece of its own leg.
enum {
  end_of_passing_track,  ///< Nothing: the circle does not lie within the detector.
  end_of_curler,         ///< Another leg.
  end_facing_collision   ///< Another leg, but not by way of the inner wall: the track began there.
};

/// The fitted state at one end of a piece, heading away from the piece.
typedef struct End {
  float x, y, z;           ///< Global frame.
  float cos_phi, sin_phi;  ///< Of the heading, in the global frame.
  float tan_lambda, q_over_pt;
  float covariance[15];  ///< In the frame whose x axis is the heading.
  int id;                ///< Twice the piece's index, and one more for its outer end.
  int row, kind;
  int dip;  ///< The |tan lambda| of the whole piece, in fixed point.
} End;

/// Ends are sorted by event, by their tan lambda in cells of 0.1, and by z.
enum {
  dip_cells = 44,
  dip_cells_per_unit = 10,
  z_cells = 24,
  event_dip_buckets = dip_cells * z_cells
};

GR_END_NAMESPACE

#endif
