#include "Base/launch_shape.hpp"

#include <algorithm>

namespace gpureco::detail {
namespace {

// Some tens of microseconds of work for a thread that loops: far more than it costs to hand a group
// out, and little enough to keep the cores level.
constexpr u32 light_items_per_group = 4096;
constexpr u32 heavy_items_per_group = 64;

u32 group_size_for(const KernelInfo& kernel, ShapeStyle style, u32 most, ShapeOverride wanted) {
  if (style == ShapeStyle::cpu) return 1;
  return std::max(1U,
                  std::min(wanted.group_size != 0 ? wanted.group_size : kernel.group_size, most));
}

u32 items_per_group(Load load, ShapeStyle style, u32 group_size, ShapeOverride wanted) {
  if (load == Load::tiles) return 1;
  if (wanted.items_per_group != 0) return wanted.items_per_group;
  if (style == ShapeStyle::gpu) return group_size;
  return load == Load::light ? light_items_per_group : heavy_items_per_group;
}

}  // namespace

LaunchShape launch_shape(const KernelInfo& kernel, u32 items, ShapeStyle style, u32 max_group_size,
                         ShapeOverride wanted) {
  const u32 group_size = group_size_for(kernel, style, max_group_size, wanted);
  const u32 share = items_per_group(kernel.load, style, group_size, wanted);
  return {items == 0 ? 1 : (items - 1) / share + 1, group_size};
}

}  // namespace gpureco::detail
