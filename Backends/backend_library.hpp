// Backends that live in a shared library of their own, so that a program starts on a machine that
// lacks their drivers.
#pragma once

#include <memory>
#include <string>

#include "Base/backend.hpp"

namespace gpureco::detail {

/// The first two members never move, so that a library of any version can be told apart.
struct BackendLibrary {
  unsigned interface_version;
  const char* release;
  std::unique_ptr<backend::Backend> (*create)();
};

/// The path of a library that gpureco loads on demand, in the first folder that has it: that of the
/// variable GPURECO_BACKEND_PATH, the libraries of the prefix whose bin/ holds the program, then
/// those of the dynamic linker. Errors here and below are of the kind `no_device`.
std::string find_library(const std::string& file);

/// Loads libgpureco_NAME.so for good, and checks that it is of this release.
std::unique_ptr<backend::Backend> load_backend(const std::string& name);

}  // namespace gpureco::detail

/// What such a library exports.
extern "C" __attribute__((visibility("default"))) const gpureco::detail::BackendLibrary*
gpureco_backend_library();
