#include "Base/detail/chain/conditions.hpp"

#include <fmt/core.h>

#include <algorithm>

namespace gpureco::detail {
namespace {

std::size_t padded(std::size_t bytes, std::size_t element_size) {
  return footprint("of conditions", bytes / element_size, element_size, false).total;
}

}  // namespace

std::size_t Parameters::offset_of(const BufferRange& constant) const {
  const BufferState& buffer = constant.buffer();
  if (std::ranges::count(declared, constant.state) != 0) return buffer.offset + constant.offset;
  throw Error(
      ErrorKind::usage,
      fmt::format("the constant {} was not declared in the plan of this chain", buffer.name));
}

void ConditionSet::set(const BufferState& buffer, HostBytes bytes, std::size_t element_size) {
  data.resize(std::max<std::size_t>(data.size(), buffer.index + 1));
  layout.resize(data.size());
  layout[buffer.index] = {buffer.name, {0, padded(bytes.size, element_size)}};
  data[buffer.index] = std::move(bytes);
  for (std::size_t i = 1; i < layout.size(); ++i)
    layout[i].extent.offset = layout[i - 1].extent.end();
}

void ConditionSet::upload(Region& region, CommandList& commands, Executor& executor) const {
  const std::lock_guard lock(region.uploading);
  region.uploaded.resize(data.size());
  for (std::size_t i = 0; i < data.size(); ++i) {
    auto& [source, offset] = region.uploaded[i];
    if (source.lock() == data[i].owner && offset == layout[i].extent.offset) continue;
    source.reset();
    commands.write({nullptr, &region, Space::permanent, layout[i].extent, {}}, data[i]);
  }
  if (!commands.empty()) executor.run_all(commands);
  for (std::size_t i = 0; i < data.size(); ++i)
    region.uploaded[i] = {data[i].owner, layout[i].extent.offset};
}

HostBytes padded_copy(HostPool& pool, std::span<const std::byte> bytes, std::size_t element_size) {
  HostBytes copy = pool.acquire(padded(bytes.size(), element_size));
  std::fill(std::copy_n(bytes.data(), bytes.size(), copy.data), copy.data + copy.size,
            std::byte{0});
  copy.size = bytes.size();
  return copy;
}

}  // namespace gpureco::detail
