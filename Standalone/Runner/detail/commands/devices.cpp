#include <fmt/core.h>

#include <algorithm>

#include "Base/registry.hpp"
#include "Standalone/Runner/detail/commands/command.hpp"

namespace gpureco::runner::detail {
namespace {

std::string device_lines(const DeviceInfo& device) {
  if (device.id.empty()) return fmt::format("  no device: {}\n", device.unusable);
  const auto line = [](std::string_view name, std::string_view value) {
    return fmt::format("    {:20} {}\n", name, value);
  };
  std::string text = fmt::format("  device {}: {}\n", device.id, device.name);
  text += device.unusable.empty() ? line("rank", std::to_string(device.rank))
                                  : line("unusable", device.unusable);
  text += line("kind", to_string(device.kind));
  for (const auto& [name, value] : device.properties) text += line(name, value);
  return text;
}

}  // namespace

ExitCode devices_command(const Invocation& invocation) {
  const std::vector<DeviceInfo> devices = [&] {
    const Supervisor::DeviceCall call(invocation.supervisor, "listing the devices");
    return builtin_backends().devices(invocation.settings, invocation.log);
  }();
  std::string_view backend;
  for (const DeviceInfo& device : devices) {
    if (device.backend != backend)
      invocation.console.print(fmt::format("backend {}\n", device.backend));
    backend = device.backend;
    invocation.console.print(device_lines(device));
  }
  const auto is_usable = [](const DeviceInfo& device) { return device.unusable.empty(); };
  return std::ranges::any_of(devices, is_usable) ? ExitCode::done : ExitCode::no_device;
}

}  // namespace gpureco::runner::detail
