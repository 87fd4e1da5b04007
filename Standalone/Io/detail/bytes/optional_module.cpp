#include "Standalone/Io/detail/bytes/optional_module.hpp"

#include <dlfcn.h>
#include <fmt/core.h>

#include "Backends/backend_library.hpp"
#include "Base/error.hpp"

namespace gpureco::io::detail {

void* module_function(const std::string& name, const char* function, const std::string& need) try {
  const std::string path = gpureco::detail::find_library(fmt::format("libgpureco_{}.so", name));
  // Global, because both HDF5 and Open MPI load plug-ins that look for their symbols.
  void* const handle = ::dlopen(path.c_str(), RTLD_NOW | RTLD_GLOBAL | RTLD_NODELETE);
  if (handle == nullptr) throw Error(ErrorKind::usage, ::dlerror());
  const auto* const release = static_cast<const char*>(::dlsym(handle, "gpureco_release"));
  void* const address = ::dlsym(handle, function);
  if (address == nullptr || release == nullptr || release != std::string_view(GPURECO_VERSION)) {
    throw Error(ErrorKind::usage,
                path + " is not of gpureco " GPURECO_VERSION "; install both from one build");
  }
  return address;
} catch (const Error& error) {
  throw Error(ErrorKind::usage, fmt::format("{}, but {}", need, error.what()));
}

}  // namespace gpureco::io::detail
