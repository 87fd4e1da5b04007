// What drivers need from the environment of the process.
#pragma once

namespace gpureco::detail {

/// PoCL offers no device if it cannot write its own cache, as on a farm whose home folders are
/// read-only. This then points POCL_CACHE_DIR at a private temporary folder. It changes the
/// environment, so it is for `main` to call, before there are threads; the library never does.
void give_drivers_a_writable_cache();

}  // namespace gpureco::detail
