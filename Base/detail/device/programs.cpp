#include "Base/detail/device/programs.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "Base/base_settings.hpp"
#include "Base/detail/device/assertions.hpp"
#include "Base/detail/device/device.hpp"
#include "Base/detail/util/setting_keys.hpp"
#include "Base/detail/util/text.hpp"
#include "Base/kernel/debug.h"

namespace gpureco::detail {
namespace {

class BuildNotice {
 public:
  explicit BuildNotice(Watchdog& watchdog) : watchdog_(watchdog) { watchdog_.begin_build(); }
  BuildNotice(const BuildNotice&) = delete;
  BuildNotice& operator=(const BuildNotice&) = delete;
  ~BuildNotice() { watchdog_.end_build(); }

 private:
  Watchdog& watchdog_;
};

std::string message_of(const Module& module, const ErrorRecord& record) {
  if (record.code == gr_assertion_failed)
    return describe_assertion(module.source, record.values[0]);
  if (record.code >= module.error_messages.size()) {
    return fmt::format("error {}, which its table lacks", record.code);
  }
  std::string message(module.error_messages[record.code]);
  for (const u32 value : record.values) {
    const std::size_t gap = message.find("{}");
    if (gap != std::string::npos) message.replace(gap, 2, std::to_string(value));
  }
  return message;
}

std::string full_name(const Module& module, const KernelInfo& kernel) {
  return fmt::format("{}/{}", module.name, kernel.name);
}

ShapeOverride override_for(const Settings& settings, const Module& module,
                           const KernelInfo& kernel) {
  const auto value = [&](const Setting& family) {
    std::string key = key_for(family, full_name(module, kernel));
    if (!settings.entries().contains(key)) key = key_for(family, kernel.name);
    return static_cast<u32>(settings.integer(with_key(family, key)));
  };
  return {value(setting::launch_group_size), value(setting::launch_items_per_group)};
}

}  // namespace

const BuiltModule& Programs::build(const Module& module, ShapeStyle style,
                                   std::vector<u32> group_sizes) {
  const std::lock_guard building(building_);
  for (const BuiltModule& known : built_) {
    if (known.module == &module && known.style == style && known.group_sizes == group_sizes)
      return known;
  }
  const BuildNotice notice(device_.watchdog());
  auto program = device_.call(
      [&](backend::Device& device) { return device.load(module, style, group_sizes); });
  BuiltModule built{&module, style, std::move(group_sizes), std::move(program), kernel_ids_, {}};
  for (const KernelInfo& kernel : module.kernels) {
    built.labels.push_back(fmt::format("kernel {}", kernel.name));
  }
  kernel_ids_ += static_cast<u32>(module.kernels.size());
  const std::lock_guard lock(mutex_);
  return built_.emplace_back(std::move(built));
}

std::string Programs::describe(const ErrorRecord& record) const {
  const std::lock_guard lock(mutex_);
  for (const BuiltModule& built : built_) {
    const u32 index = record.kernel_id - built.first_kernel_id;
    if (index >= built.labels.size()) continue;
    return built.labels[index] + ": " + message_of(*built.module, record);
  }
  return "a kernel wrote over its slot's error record";
}

std::span<const LoadedKernel> LoadedKernels::of(const Module& module) {
  if (const auto known = if_built(module); !known.empty()) return known;
  Loaded fresh = load(module);
  const std::lock_guard lock(mutex_);
  if (const Loaded* known = find(module)) return known->kernels;
  if (!fresh.kernels.empty()) last_origin_ = fresh.kernels.front().program->origin();
  return loaded_.emplace_back(std::move(fresh)).kernels;
}

std::span<const LoadedKernel> LoadedKernels::if_built(const Module& module) const {
  const std::lock_guard lock(mutex_);
  const Loaded* known = find(module);
  return known != nullptr ? known->kernels : std::span<const LoadedKernel>();
}

const LoadedKernels::Loaded* LoadedKernels::find(const Module& module) const {
  const auto found = std::ranges::find(loaded_, &module, &Loaded::module);
  return found == loaded_.end() ? nullptr : &*found;
}

LoadedKernels::Loaded LoadedKernels::load(const Module& module) {
  std::vector<u32> group_sizes;
  for (const KernelInfo& kernel : module.kernels) {
    const ShapeOverride wanted = override_for(settings_, module, kernel);
    group_sizes.push_back(launch_shape(kernel, 0, style_, ~u32{0}, wanted).group_size);
  }
  const BuiltModule& built = programs_.build(module, style_, std::move(group_sizes));
  Loaded loaded{&module, {}};
  for (u32 i = 0; i < module.kernels.size(); ++i) {
    const KernelInfo& kernel = module.kernels[i];
    loaded.kernels.push_back({built.program.get(), &kernel, i, built.first_kernel_id + i,
                              built.program->max_group_size(i), style_,
                              override_for(settings_, module, kernel), built.labels[i],
                              timers_.timer(TimerKind::kernel, module.name, kernel.name)});
  }
  return loaded;
}

std::string LoadedKernels::last_origin() const {
  const std::lock_guard lock(mutex_);
  return last_origin_;
}

std::vector<std::string> LoadedKernels::kernels_called(std::string_view name) const {
  std::vector<std::string> found;
  const std::lock_guard lock(mutex_);
  for (const Loaded& loaded : loaded_) {
    for (const KernelInfo& kernel : loaded.module->kernels) {
      std::string full = full_name(*loaded.module, kernel);
      if (kernel.name == name || full == name) found.push_back(std::move(full));
    }
  }
  return found;
}

void LoadedKernels::check_launch_settings(const Logger& log) const {
  for (const auto& [key, entry] : settings_.entries()) {
    if (!is_key_of(setting::launch_group_size, key) &&
        !is_key_of(setting::launch_items_per_group, key))
      continue;
    const std::vector<std::string> meant = kernels_called(key.substr(key.rfind('.') + 1));
    if (meant.size() == 1) continue;
    log.warning(fmt::format(
        "{}{}{} names {}", entry.origin, entry.origin.empty() ? "" : ": ", key,
        meant.empty() ? "no kernel that is loaded"
                      : "several kernels; to set one alone, call it one of " + listed(meant)));
  }
}

}  // namespace gpureco::detail
