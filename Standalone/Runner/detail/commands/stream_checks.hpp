// What streams and events promise, tried on a real device.
#pragma once

#include "Base/reconstruction.hpp"

namespace gpureco::runner::detail {

/// Throws an error that names the first promise that is broken. Nothing here can hang a device.
void check_streams(Reconstruction& rec);

}  // namespace gpureco::runner::detail
