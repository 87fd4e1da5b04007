// What the setting `tpc.refit` tells of each cluster of a track. Valid C++ and OpenCL C.
#ifndef GPURECO_KERNELS_TPC_RESIDUAL_H
#define GPURECO_KERNELS_TPC_RESIDUAL_H

#include "Base/kernel/types.h"

GR_NAMESPACE(gpureco::tpc)

/// What the fit did with a cluster.
enum {
  cluster_not_fitted,  ///< As on a later leg of a curler. All its numbers are 0.
  cluster_used,
  cluster_outlier,
  cluster_fused  ///< Used with wider errors, since a close track shares it.
};

/// A cluster against the fit of its track's other clusters. In its sector's frame, cm.
typedef struct Residual {
  float y, z;                      ///< The cluster less the track.
  float sigma_y, sigma_z;          ///< Of these: the cluster's error together with the track's.
  float fit_sigma_y, fit_sigma_z;  ///< The track's alone.
  float slope_y, slope_z;          ///< The track's dy/dx and dz/dx.
  float drift;                     ///< To the pads.
  u16 row;
  u16 status;  ///< One of the values above.
} Residual;

GR_END_NAMESPACE

#endif
