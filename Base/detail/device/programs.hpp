// The modules that were built for a device, and the kernels as one Reconstruction launches them.
#pragma once

#include <list>
#include <memory>
#include <mutex>
#include <string>
#include <vector>

#include "Base/backend.hpp"
#include "Base/detail/device/timers.hpp"

namespace gpureco::detail {

class Device;

struct BuiltModule {
  const Module* module = nullptr;
  ShapeStyle style = ShapeStyle::cpu;
  std::vector<u32> group_sizes;
  std::unique_ptr<backend::Program> program;
  u32 first_kernel_id = 0;
  std::vector<std::string> labels;  ///< "kernel NAME".
};

/// Shared by all users of a device. What it returns lives as long as it does.
class Programs {
 public:
  explicit Programs(Device& device) : device_(device) {}
  const BuiltModule& build(const Module& module, ShapeStyle style, std::vector<u32> group_sizes);
  /// As "kernel fit: row 200 does not exist".
  [[nodiscard]] std::string describe(const ErrorRecord& record) const;

 private:
  Device& device_;
  std::mutex building_;
  mutable std::mutex mutex_;  ///< Changing the list takes both, so that reading needs only one.
  std::list<BuiltModule> built_;
  u32 kernel_ids_ = 0;
};

struct LoadedKernel {
  backend::Program* program = nullptr;
  const KernelInfo* info = nullptr;
  u32 index = 0;
  u32 id = 0;
  u32 max_group_size = 1;
  ShapeStyle style = ShapeStyle::cpu;
  ShapeOverride wanted;
  std::string_view label;
  TimerId timer = no_timer;
};

/// The kernels of one Reconstruction, with the shapes that its settings ask for.
class LoadedKernels {
 public:
  LoadedKernels(Programs& programs, Timers& timers, const Settings& settings, ShapeStyle style)
      : programs_(programs), timers_(timers), settings_(settings), style_(style) {}

  /// In the table's order. Builds the module at the first call.
  std::span<const LoadedKernel> of(const Module& module);
  /// Empty if it has not been built.
  [[nodiscard]] std::span<const LoadedKernel> if_built(const Module& module) const;
  [[nodiscard]] ShapeStyle style() const { return style_; }
  [[nodiscard]] std::string last_origin() const;
  /// Warns of shapes in the settings that name no loaded kernel, or several.
  void check_launch_settings(const Logger& log) const;

 private:
  struct Loaded {
    const Module* module;
    std::vector<LoadedKernel> kernels;
  };
  const Loaded* find(const Module& module) const;
  std::vector<std::string> kernels_called(std::string_view name) const;
  Loaded load(const Module& module);

  Programs& programs_;
  Timers& timers_;
  const Settings& settings_;
  const ShapeStyle style_;
  mutable std::mutex mutex_;
  std::list<Loaded> loaded_;
  std::string last_origin_;
};

}  // namespace gpureco::detail
