// Parts of the binary that are loaded on demand, so that a plain run neither needs their libraries
// nor pays for loading them.
#pragma once

#include <string>

/// Marks what a module exports: `gpureco_release`, and one function.
#define GPURECO_EXPORT extern "C" __attribute__((visibility("default")))

namespace gpureco::io::detail {

/// The address of a function of libgpureco_NAME.so, which stays loaded. If that is missing or of
/// another release, it throws a usage error that begins with `need`.
void* module_function(const std::string& name, const char* function, const std::string& need);

}  // namespace gpureco::io::detail
