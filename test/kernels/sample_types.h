#ifndef GPURECO_TEST_KERNELS_SAMPLE_TYPES_H
#define GPURECO_TEST_KERNELS_SAMPLE_TYPES_H

#include "Base/kernel/types.h"

GR_NAMESPACE(gpureco::test)

typedef struct Line {
  float slope;
  float offset;
} Line;

GR_END_NAMESPACE

#endif
