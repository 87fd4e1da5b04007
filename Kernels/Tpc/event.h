// What goes into TPC tracking and what comes out. Valid C++ and OpenCL C.
#ifndef GPURECO_KERNELS_TPC_EVENT_H
#define GPURECO_KERNELS_TPC_EVENT_H

#include "Base/kernel/types.h"

GR_NAMESPACE(gpureco::tpc)

/// A space point in the global frame, cm. Its id is its place in the event, from 0.
typedef struct Cluster {
  float x;
  float y;
  float z;
  u16 sector;  ///< Those at z > 0 come first.
  u16 row;     ///< From the inside.
} Cluster;

/// A fitted track at its innermost cluster, moving outward; for a curler, on the leg flown first.
typedef struct Track {
  float x, y, z;     ///< Global frame, cm.
  float px, py, pz;  ///< Global frame, GeV/c.
  int charge;        ///< 1 or -1.
  float sigma_q_over_pt;
  float chi2;
  u32 ndf;
  /// The azimuth of the x axis of the sector frame in which the covariance is given, radians.
  float alpha;
  /// Of (y, z, sin phi, tan lambda, q/pT) in that frame: the lower triangle, row by row.
  float covariance[15];
  u32 first_cluster;  ///< Where its clusters begin in the event's list of ids.
  u32 cluster_count;
} Track;

/// When the collision of a time frame's track was, in bins from its clusters' `time_origin`.
typedef struct Timing {
  float time;                ///< The estimate, for which the track's position is given.
  float time_min, time_max;  ///< The times that keep its clusters in the drift volume.
} Timing;

GR_END_NAMESPACE

#endif
