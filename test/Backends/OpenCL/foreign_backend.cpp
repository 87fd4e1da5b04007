// A backend library as another release of gpureco would have built it.
#include "Backends/backend_library.hpp"

extern "C" const gpureco::detail::BackendLibrary* gpureco_backend_library() {
  static constexpr gpureco::detail::BackendLibrary library{gpureco::backend::interface_version,
                                                           "0.0.1", nullptr};
  return &library;
}
