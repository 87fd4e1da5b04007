// How a launch is cut into groups.
#pragma once

#include "Base/module.hpp"

namespace gpureco {

enum class ShapeStyle {
  cpu,  ///< Groups of one thread that loops over many items, with vector lanes.
  gpu,  ///< Wide groups, one item for each thread, one lane.
};

/// Neither number is ever 0.
struct LaunchShape {
  u32 groups = 1;
  u32 group_size = 1;
  bool operator==(const LaunchShape&) const = default;
};

namespace detail {

/// From the settings, for one kernel. 0 leaves the choice to `launch_shape`.
struct ShapeOverride {
  u32 group_size = 0;
  u32 items_per_group = 0;
};

LaunchShape launch_shape(const KernelInfo& kernel, u32 items, ShapeStyle style, u32 max_group_size,
                         ShapeOverride wanted = {});

}  // namespace detail
}  // namespace gpureco
