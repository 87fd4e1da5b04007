#include "Base/detail/memory/arena_memory.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "Base/base_settings.hpp"
#include "Base/detail/util/shortage.hpp"
#include "Base/detail/util/text.hpp"

namespace gpureco::detail {
namespace {

using SharedBytes = std::shared_ptr<std::vector<std::byte>>;

constexpr std::string_view upkeep = "the arena's upkeep";

std::size_t checked_constant_bytes(const Device& device, const Settings& settings) {
  const std::size_t bytes = settings.bytes(setting::memory_constants);
  if (bytes <= device.limits().max_constant_bytes) return bytes;
  throw Error(ErrorKind::settings,
              fmt::format("memory.constants is {} bytes, but a constant block on {} has at most {}",
                          bytes, device.info().name, device.limits().max_constant_bytes));
}

std::size_t arena_limit(const Device& device, const Settings& settings) {
  const std::size_t initial = settings.bytes(setting::memory_initial);
  const std::size_t wanted = settings.bytes(setting::memory_limit);
  const std::size_t most = device.limits().max_allocation;
  const bool initial_is_given = settings.entries().contains(setting::memory_initial.key);
  if (initial_is_given && initial > most) {
    throw Error(
        ErrorKind::out_of_memory,
        fmt::format("an arena of {} ({} bytes) is above the largest allocation on {}, {} "
                    "({} bytes); lower memory.initial",
                    format_bytes(initial), initial, device.info().name, format_bytes(most), most));
  }
  if (initial_is_given && wanted != 0 && initial > wanted) {
    throw Error(ErrorKind::settings, fmt::format("memory.initial, {}, is above memory.limit, {}",
                                                 format_bytes(initial), format_bytes(wanted)));
  }
  return wanted == 0 ? most : std::min(wanted, most);
}

std::size_t end_of(const std::vector<Region::Held>& held) {
  return held.empty() ? 0 : held.back().extent.end();
}

std::size_t least_data_bytes(const Region& region) {
  return std::max(slot_header_bytes, end_of(region.buffers));
}

SlotPlace describe_region(const Region& region) {
  SlotPlace slot{region.name, region.place.offset, region.place.bytes, {}};
  const char* lifetime = region.role == Region::Role::held ? "held"
                         : region.is_kept()                ? "permanent"
                                                           : "conditions";
  for (const auto& [name, extent] : region.buffers) {
    slot.buffers.push_back({name, extent.offset, extent.bytes, lifetime});
  }
  if (region.labels) slot.buffers = describe_buffers(region.ranges, *region.labels);
  return slot;
}

}  // namespace

std::vector<BufferPlace> describe_buffers(std::span<const LiveRange> ranges,
                                          std::span<const BufferPlace> labels) {
  std::vector<BufferPlace> buffers;
  for (std::size_t i = 0; i < ranges.size(); ++i) {
    const Extent extent = ranges[i].extent;
    if (extent.bytes == 0) continue;
    buffers.push_back({labels[i].name, extent.offset, extent.bytes, labels[i].lifetime});
  }
  std::ranges::stable_sort(buffers, {}, &BufferPlace::offset);
  return buffers;
}

struct ArenaMemory::Saved {
  Region* region;
  SharedBytes data;
  SharedBytes constants;
};

ArenaMemory::ArenaMemory(const std::shared_ptr<Device>& device, const Settings& settings)
    : device_(device),
      alignment_(std::max(buffer_alignment, device->limits().alignment)),
      constant_bytes_(checked_constant_bytes(*device, settings)),
      limit_(arena_limit(*device, settings) / alignment_ * alignment_),
      queue_(device, false) {
  if (limit_ == 0) {
    throw Error(ErrorKind::settings,
                fmt::format("memory.limit must be at least {} bytes", alignment_));
  }
  const std::size_t initial = round_up(settings.bytes(setting::memory_initial), alignment_);
  allocate(std::clamp(initial, alignment_, limit_));
  fill(part(0, size_), {0, size_}, std::byte{0});
  permanent_ = &add_region(Region::Role::permanent, "permanent data");
  place(*permanent_, 0, alignment_);
}

std::size_t ArenaMemory::region_bytes(Region::Role role, std::size_t data_bytes) const {
  const bool is_slot = role == Region::Role::held || role == Region::Role::event;
  return round_up(is_slot ? constant_bytes_ : 0, alignment_) + round_up(data_bytes, alignment_);
}

std::size_t ArenaMemory::kept_bytes() const {
  std::size_t bytes = 0;
  for (const auto& region : regions_) {
    if (region->is_kept()) bytes += region->place.bytes;
  }
  return bytes;
}

Region& ArenaMemory::add_region(Region::Role role, std::string_view name) {
  Region& region = **regions_.insert(regions_.begin(), std::make_unique<Region>());
  region.role = role;
  region.name = name;
  return region;
}

void ArenaMemory::remove_region(const Region& region) {
  std::erase_if(regions_, [&](const auto& known) { return known.get() == &region; });
}

bool ArenaMemory::remove_idle() {
  return 0 != std::erase_if(regions_, [](const auto& region) {
           return !region->is_kept() && region->leases == 0 && region->conditions.expired();
         });
}

bool ArenaMemory::carve(Region& region, std::size_t data_bytes) {
  std::vector<Extent> taken;
  for (const auto& other : regions_) {
    if (other.get() != &region && other->place.bytes != 0) taken.push_back(other->place);
  }
  const std::size_t bytes = region_bytes(region.role, data_bytes);
  const std::size_t offset = first_fit(taken, 0, bytes);
  if (offset + bytes > size_) return false;
  place(region, offset, data_bytes);
  if (region.role == Region::Role::held) fill(region.data, {0, slot_header_bytes}, std::byte{0});
  region.launches_seen = 0;
  return true;
}

bool ArenaMemory::rebuild(std::size_t bytes, Region* resized, std::size_t data_bytes) {
  std::erase_if(regions_, [](const auto& region) { return !region->is_kept(); });
  std::vector<Saved> kept;
  for (const auto& region : regions_) {
    if (region->place.bytes != 0 || region.get() == resized) kept.push_back(save(*region));
  }
  for (const Saved& saved : kept) saved.region->data = saved.region->constants = nullptr;
  const bool has_room = bytes <= size_ || reallocate(round_up(bytes, alignment_));

  std::size_t offset = 0;
  for (const auto& [region, data, constants] : kept) {
    const std::size_t wanted = has_room && region == resized ? data_bytes : region->data_bytes;
    if (wanted == 0) continue;
    place(*region, offset, wanted);
    offset += region->place.bytes;
    write(region->data, 0, data);
    write(region->constants, 0, constants);
  }
  return has_room;
}

bool ArenaMemory::has_slack(const Region& region) const {
  return region.is_kept() &&
         region_bytes(region.role, least_data_bytes(region)) < region.place.bytes;
}

bool ArenaMemory::can_trim() const {
  return std::ranges::any_of(regions_, [&](const auto& region) { return has_slack(*region); });
}

void ArenaMemory::trim() {
  for (const auto& region : regions_) {
    if (has_slack(*region)) region->data_bytes = least_data_bytes(*region);
  }
  rebuild(size_);
}

ArenaMemory::Saved ArenaMemory::save(Region& region) try {
  if (!region.data)
    return {&region, std::make_shared<std::vector<std::byte>>(slot_header_bytes), {}};
  const std::size_t header = region.role == Region::Role::held ? slot_header_bytes : 0;
  return {&region, read(region.data, std::max(header, end_of(region.buffers))),
          read(region.constants, end_of(region.constant_values))};
} catch (const std::bad_alloc&) {
  throw no_memory_for(fmt::format("a copy of {} ({}) while the arena grows", region.name,
                                  format_bytes(region.data_bytes)));
}

void ArenaMemory::allocate(std::size_t bytes) {
  whole_ = device_->create([&](backend::Device& device) { return device.allocate(bytes); });
  size_ = bytes;
}

// The old arena goes first, since the device may not hold both.
bool ArenaMemory::reallocate(std::size_t bytes) {
  whole_.reset();
  try {
    allocate(bytes);
    ++growths_;
    return true;
  } catch (const Error& error) {
    if (error.kind() != ErrorKind::out_of_memory) throw device_->watchdog().fail(error);
  }
  try {
    allocate(size_);
  } catch (const Error& error) {
    throw device_->watchdog().fail(
        Error(ErrorKind::device, std::string("the arena was lost while it grew: ") + error.what()));
  }
  return false;
}

void ArenaMemory::place(Region& region, std::size_t offset, std::size_t data_bytes) {
  const std::size_t data_offset = offset + region_bytes(region.role, 0);
  region.data = region.constants = nullptr;
  region.place = {offset, region_bytes(region.role, data_bytes)};
  region.data_bytes = region.place.end() - data_offset;
  if (data_offset != offset) region.constants = part(offset, constant_bytes_);
  region.data = part(data_offset, region.data_bytes);
  std::ranges::stable_sort(regions_, {}, [](const auto& known) { return known->place.offset; });
}

// A region without its memory cannot be used, so any error here fails the device.
std::shared_ptr<backend::Memory> ArenaMemory::part(std::size_t offset, std::size_t bytes) {
  try {
    return device_->create([&](backend::Device&) { return whole_->part(offset, bytes); });
  } catch (const Error& error) {
    throw device_->watchdog().fail(error);
  }
}

template <class Enqueue>
void ArenaMemory::run(const std::shared_ptr<backend::Memory>& memory, Enqueue enqueue) {
  queue_.keep(memory);
  queue_.submit({&upkeep}, enqueue);
  queue_.drain();
  queue_.release();
}

void ArenaMemory::fill(const std::shared_ptr<backend::Memory>& memory, Extent extent,
                       std::byte value) {
  if (extent.bytes == 0) return;
  const FillPattern pattern = fill_pattern({&value, 1}, extent);
  run(memory, [&](backend::Queue& queue) {
    queue.fill(*memory, extent.offset, extent.bytes, pattern.bytes());
  });
}

void ArenaMemory::write(const std::shared_ptr<backend::Memory>& memory, std::size_t offset,
                        const SharedBytes& bytes) {
  if (!bytes || bytes->empty()) return;
  queue_.keep(bytes);
  run(memory, [&](backend::Queue& queue) { queue.write(*memory, offset, *bytes); });
}

SharedBytes ArenaMemory::read(const std::shared_ptr<backend::Memory>& memory, std::size_t bytes) {
  if (bytes == 0) return nullptr;
  auto contents = std::make_shared<std::vector<std::byte>>(bytes);
  queue_.keep(contents);
  run(memory, [&](backend::Queue& queue) { queue.read(*memory, 0, *contents); });
  return contents;
}

MemoryStatistics ArenaMemory::statistics() const {
  MemoryStatistics memory{size_, limit_, 0, 0, growths_, {}};
  for (const auto& region : regions_) {
    if (region->place.bytes != 0) memory.map.push_back(describe_region(*region));
  }
  return memory;
}

std::vector<SlotPlace> ArenaMemory::map_in_use() const {
  std::vector<SlotPlace> map;
  for (const auto& region : regions_) {
    if (region->place.bytes == 0) continue;
    const bool is_idle = !region->is_kept() && region->leases == 0;
    map.push_back(is_idle ? SlotPlace{"idle", region->place.offset, region->place.bytes, {}}
                          : describe_region(*region));
  }
  return map;
}

}  // namespace gpureco::detail
