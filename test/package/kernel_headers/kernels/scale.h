#include "factor.h"

GR_FN void scale(Work work, GR_GLOBAL float* x) {
  GR_FOR_EACH (i, work, work.items) x[i] *= factor;
}
