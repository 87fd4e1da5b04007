// Turns a module into a program: from the cache, from SPIR-V or from source, whichever works first.
#pragma once

#include "Backends/OpenCL/program.hpp"
#include "Base/detail/util/disk_cache.hpp"

namespace gpureco::opencl {

/// Adds what the settings make of a device's programs.
void describe_programs(DeviceInfo& device, const DeviceFacts& facts, const Settings& settings);

class ProgramLoader {
 public:
  /// Warns if the results may differ from those of other devices.
  ProgramLoader(SharedContext context, const Settings& settings);

  [[nodiscard]] std::unique_ptr<BuiltProgram> load(const Module& module, ShapeStyle style,
                                                   std::span<const u32> group_sizes) const;

 private:
  [[nodiscard]] std::unique_ptr<BuiltProgram> follow(const Recipe& recipe, const Module& module,
                                                     std::span<const u32> group_sizes) const;
  [[nodiscard]] std::unique_ptr<BuiltProgram> from_cache(const Recipe& recipe,
                                                         const Module& module) const;
  void keep(const BuiltProgram& program, const Recipe& recipe) const;

  SharedContext context_;
  BuildWishes wishes_;
  detail::DiskCache cache_;
};

}  // namespace gpureco::opencl
