// For the inside of a backend's library.
#pragma once

#include <fmt/core.h>

#include "Backends/backend_library.hpp"
#include "Base/error.hpp"

namespace gpureco::detail {

template <class Backend>
constexpr BackendLibrary library_of{
    backend::interface_version, GPURECO_VERSION,
    []() -> std::unique_ptr<backend::Backend> { return std::make_unique<Backend>(); }};

/// A device whose driver fails here is not to be had, so that `auto` passes over it.
template <class Device, class... Argument>
std::unique_ptr<backend::Device> open_device(const DeviceInfo& device,
                                             const Argument&... arguments) {
  try {
    return std::make_unique<Device>(arguments...);
  } catch (const Error& error) {
    if (error.kind() != ErrorKind::device) throw;
    throw Error(
        ErrorKind::no_device,
        fmt::format("cannot open {} (another process may hold it): {}", device.name, error.what()));
  }
}

}  // namespace gpureco::detail
