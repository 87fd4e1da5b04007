// What the refit's kernel shares with the host code that launches it.
#ifndef GPURECO_KERNELS_TPC_REFIT_DATA_H
#define GPURECO_KERNELS_TPC_REFIT_DATA_H

#include "Base/kernel/types.h"

GR_NAMESPACE(gpureco::tpc::detail)

/// A track at one of its clusters, as the clusters further out tell it.
typedef struct Prediction {
  float parameters[5];
  float covariance[15];
} Prediction;

GR_END_NAMESPACE

#endif
