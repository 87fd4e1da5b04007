#include <algorithm>

#include "Backends/Cpu/cpu_backend.hpp"
#include "Backends/OpenCL/settings.hpp"
#include "Backends/backend_library.hpp"
#include "Backends/card.hpp"
#include "Base/detail/device/device_choice.hpp"
#include "Base/registry.hpp"
#include "gpureco_rehearsal_kernels.hpp"
#include "gpureco_self_test.hpp"

namespace gpureco {
namespace {

/// `auto` keeps to OpenCL for a card that has both, because no GPU has measured them.
bool needs_cuda(const Settings& settings, std::span<const DeviceInfo> others) {
  if (!settings.text(opencl::setting::platform).empty()) return false;
  const bool names_device = detail::wish_of(settings).is_by_name();
  return std::ranges::none_of(others, [&](const DeviceInfo& device) {
    const bool is_card = device.kind == DeviceKind::gpu && device.inexact.empty() &&
                         device.vendor_id == detail::nvidia_vendor_id;
    return device.unusable.empty() && (is_card || names_device);
  });
}

}  // namespace

BackendRegistry builtin_backends() {
  BackendRegistry registry;
  registry.add(cpu::backend_entry());
  registry.add({"opencl", opencl::setting::table, [] { return detail::load_backend("opencl"); }});
  registry.add({.name = "cuda",
                .settings = {},
                .create = [] { return detail::load_backend("cuda"); },
                .is_needed = needs_cuda});
  registry.set_endless_module(detail::rehearsal::module());
  registry.set_self_test_module(detail::self_test::module());
  return registry;
}

}  // namespace gpureco
