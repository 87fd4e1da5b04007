#include "Base/detail/exec/commands.hpp"

#include <fmt/core.h>

#include <algorithm>

namespace gpureco::detail {
namespace {

/// Kernels count in 32 bits, and must be able to step past the last item.
constexpr std::size_t most_items = std::size_t{1} << 31;

void check_fits(std::size_t bytes, std::size_t room, std::string_view what, const Place& place) {
  if (bytes <= room) return;
  throw Error(ErrorKind::usage, fmt::format("cannot {} the buffer {}: {} bytes do not fit into {}",
                                            what, place.buffer->name, bytes, room));
}

const Place& common_slot(const KernelInfo& kernel, std::span<const Place> places) {
  const Place* first = nullptr;
  for (const Place& place : places) {
    if (place.region == nullptr || place.space == Space::permanent) continue;
    if (first == nullptr) first = &place;
    if (place.region == first->region) continue;
    throw Error(ErrorKind::usage,
                fmt::format("kernel {} was given {} and {}, which lie in different slots",
                            kernel.name, first->buffer->name, place.buffer->name));
  }
  if (first != nullptr) return *first;
  throw Error(ErrorKind::usage, fmt::format("kernel {} takes no buffer of a slot", kernel.name));
}

}  // namespace

void check_arguments(const LaunchRequest& request, std::span<const std::string_view> names) {
  for (std::size_t i = 0; i < names.size(); ++i) {
    const Argument& given = request.arguments[i];
    if (given.buffer != nullptr ? given.buffer->state != nullptr : given.is_in_range) continue;
    const std::string_view kernel = request.module.kernels[request.kernel].name;
    throw Error(
        ErrorKind::usage,
        given.buffer != nullptr
            ? fmt::format("kernel {}: the buffer for {} is an empty handle", kernel, names[i])
            : fmt::format("kernel {}: the value for {} does not fit the type in its table", kernel,
                          names[i]));
  }
}

Command& CommandList::add(Command::Kind kind, const Place& place) {
  commands_.push({kind, step_, place});
  return commands_.back();
}

void CommandList::keep(std::shared_ptr<const void> object) {
  if (empty()) return;
  kept_.push(std::move(object));
  ++commands_.back().kept;
}

void CommandList::write(const Place& to, HostBytes from) {
  check_fits(from.size, to.extent.bytes, "write", to);
  if (from.size == 0) return;
  Command& command = add(Command::Kind::write, to);
  command.place.extent.bytes = from.size;
  command.host = from.data;
  keep(std::move(from.owner));
}

void CommandList::read(const Place& from, HostBytes to) {
  check_fits(from.extent.bytes, to.size, "read", from);
  if (from.extent.bytes == 0) return;
  add(Command::Kind::read, from).host = to.data;
  keep(std::move(to.owner));
}

void CommandList::copy(const Place& from, const Place& to) {
  check_fits(from.extent.bytes, to.extent.bytes, "copy to", to);
  const Extent target{to.extent.offset, from.extent.bytes};
  if (target.bytes == 0) return;
  if (from.region == to.region && from.extent.offset < target.end() &&
      target.offset < from.extent.end()) {
    throw Error(ErrorKind::usage,
                fmt::format("cannot copy between overlapping ranges of {}", to.buffer->name));
  }
  Command& command = add(Command::Kind::copy, to);
  command.place.extent = target;
  command.source = from;
}

void CommandList::fill(const Place& to, std::span<const std::byte> pattern) {
  if (to.extent.bytes != 0) add(Command::Kind::fill, to).pattern = fill_pattern(pattern, to.extent);
}

void CommandList::launch(const LoadedKernel& kernel, const LaunchRequest& request,
                         std::span<const Place> places) {
  if (request.items > most_items) {
    throw Error(ErrorKind::usage, fmt::format("{} cannot run over {} items; the most is {}",
                                              kernel.label, request.items, most_items));
  }
  const auto items = static_cast<u32>(request.items);
  const Place& slot = common_slot(*kernel.info, places);
  Command& command = add(Command::Kind::launch, slot);
  command.kernel = &kernel;
  command.shape =
      launch_shape(*kernel.info, items, kernel.style, kernel.max_group_size, kernel.wanted);
  command.arguments.header = {items, 0, kernel.id, 0};
  for (std::size_t i = 0; i < places.size(); ++i) {
    const Argument& given = request.arguments[i];
    command.arguments.values[i] = given.buffer != nullptr ? places[i].extent.offset : given.value;
    if (places[i].space == Space::permanent) command.source = places[i];
  }
  for (std::size_t i = 0; i < places.size(); ++i) {
    if (!request.arguments[i].is_written || places[i].guard.bytes == 0) continue;
    add(Command::Kind::check_guard, places[i]);
  }
}

void CommandList::add_completion(Command::Kind kind, std::shared_ptr<Completion> completion) {
  add(kind, {}).completion = std::move(completion);
}

void CommandList::clear() {
  commands_.clear();
  kept_.clear();
}

Place place_of(const BufferRange& range, Region& region, std::size_t offset, Footprint footprint,
               bool is_guarded) {
  const Extent part{offset + range.offset, range.size_within(footprint.bytes)};
  const Extent guard{offset + footprint.bytes, is_guarded ? footprint.total - footprint.bytes : 0};
  return {range.state.get(), &region, range.state->space, part, guard, footprint};
}

Place held_place(const BufferRange& range, const Arena& arena) {
  const BufferState& buffer = range.buffer();
  if (!buffer.heap) {
    throw Error(
        ErrorKind::usage,
        fmt::format("the buffer {} belongs to a chain, whose steps alone can use it", buffer.name));
  }
  if (&buffer.heap->arena() != &arena) {
    throw Error(
        ErrorKind::usage,
        fmt::format("the buffer {} belongs to another device than this stream's; copy it "
                    "through the host, or let the two Reconstruction objects share a device",
                    buffer.name));
  }
  return place_of(range, buffer.heap->region(), buffer.offset, buffer.footprint, buffer.is_guarded);
}

}  // namespace gpureco::detail
