// The radix sort is built once for each width of key.
#pragma once

#include "Kernels/Common/kernels/data.h"

GR_NAMESPACE(gpureco::common::detail::radix64)
typedef u64 Key;
GR_END_NAMESPACE
