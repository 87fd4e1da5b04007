// What the TPC kernels share with the host code that launches them. Lengths are in cm.
//
// A wedge is a sector together with its twin across the central electrode. Its frame has x along
// the sector's axis and y along the pad rows. A layer is one pad row of one wedge.
#ifndef GPURECO_KERNELS_TPC_KERNELS_DATA_H
#define GPURECO_KERNELS_TPC_KERNELS_DATA_H

#include "Base/kernel/types.h"

GR_NAMESPACE(gpureco::tpc::detail)

enum { max_rows = 256, max_wedges = 64, max_passes = 8 };

/// The widths of the grid's fixed-point coordinates: y and z, and x.
enum { point_bits = 16, x_bits = 18 };

/// No cluster, candidate or end.
enum { none = -1 };

/// A cluster's claim holds its candidate's index in this many bits, below the candidate's score.
enum { candidate_bits = 23, max_candidates = 1 << candidate_bits };

/// The variance of a cluster coordinate is base + diffusion * drift + angular * pad length *
/// slope^2.
typedef struct ErrorModel {
  float base;
  float diffusion;
  float angular;
} ErrorModel;

/// The detector, in the form that the kernels use.
typedef struct Geometry {
  u32 rows;
  u32 wedges;
  float drift_length;
  float border_slope;  ///< y / x on the border between two wedges.

  // The units of the grid's fixed-point coordinates.
  float x_unit;
  float y_unit;
  float z_unit;

  ErrorModel error_y;
  ErrorModel error_z;
  float gas_scattering;   ///< The scattering angle's variance in 1 cm, times (beta p)^2.
  float wall_scattering;  ///< The same for all material inside the first row.
  float gas_stopping;     ///< The factor of the Bethe formula, GeV/cm.
  float gas_logarithm;    ///< ln(2 m_e / I).

  float row_x[max_rows];
  float row_half_width[max_rows];
  float pad_length[max_rows];

  // The azimuth of each wedge's x axis.
  float alpha[max_wedges];
  float cos_alpha[max_wedges];
  float sin_alpha[max_wedges];
} Geometry;

/// Searches allow for this many times the angular term: a cluster that is missed costs more than
/// one that is taken wrongly.
GR_DEFINE float search_angular_scale = 4.0F;

/// What may change from one event to the next.
typedef struct Parameters {
  float field;  ///< The curvature, 1/cm, for q/pT = 1 c/GeV. Positive turns anticlockwise.
  float mass;   ///< Assumed of every particle, GeV/c^2.
  float search_chi2;
  float outlier_chi2;
  float merge_chi2;
  u32 max_holes;
  u32 min_clusters;
} Parameters;

/// One search for seeds, on every other row from `first_row` to `last_row`.
typedef struct Pass {
  u32 index;
  u32 first_row;
  u32 last_row;
  float max_slope_y;  ///< dy/dx
  float max_slope_z;  ///< dz/dx
} Pass;

/// The words of an event's counters.
enum {
  fitted_tracks,
  cluster_id_count,
  capped_links,     ///< Clusters with more possible neighbours than were tried.
  capped_searches,  ///< Steps of the Kalman filter with more clusters in reach than were tried.
  capped_matches,   ///< Ends of pieces with more possible partners than were tried.
  band_size,        ///< Clusters in the rows of the current pass.
  seed_count,       ///< Of the current pass.
  candidate_total,
  table_words,
  candidates_before_pass,  ///< One word for each pass, and one more.
  counter_words = candidates_before_pass + max_passes + 1
};

/// The two neighbours that lie straightest with a cluster, as indices of the grid.
typedef struct Links {
  int inner;
  int outer;
} Links;

/// What is left of a candidate when it has given up the ends that others claim.
typedef struct Piece {
  u32 first_row;
  u32 last_row;
  u32 clusters;  ///< 0 if nothing is left.
  u32 owned;     ///< Those that no better candidate claims.
} Piece;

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
  float tan_lambda;
  float q_over_pt;
  float covariance[15];  ///< In the frame whose x axis is the heading.
  int id;                ///< Twice the piece's index, and one more for its outer end.
  int row;
  int kind;
} End;

/// Ends are sorted by |tan lambda|, in steps of 1 / dip_buckets_per_unit.
enum { dip_buckets_per_unit = 256, dip_buckets = 4 * dip_buckets_per_unit };

GR_END_NAMESPACE

#endif
