#include "Base/detail/memory/arena.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "Base/detail/util/text.hpp"

namespace gpureco::detail {
namespace {

constexpr std::chrono::milliseconds between_looks_at_the_device{10};
constexpr std::size_t smallest_held_slot = 256 << 10;

/// Room for somewhat larger events, which costs no memory on the host until it is touched.
std::size_t with_headroom(std::size_t bytes) { return bytes + bytes / 4; }

std::size_t lowest_free_offset(const std::vector<Region::Held>& held, std::size_t start,
                               std::size_t bytes) {
  std::vector<Extent> taken;
  taken.reserve(held.size());
  for (const Region::Held& buffer : held) taken.push_back(buffer.extent);
  return first_fit(taken, start, bytes);
}

std::size_t condition_bytes(const SlotRequest& request) {
  return request.conditions ? request.conditions->back().extent.end() : 0;
}

}  // namespace

class Arena::Allocating {
 public:
  Allocating(Arena& arena, Lock& lock) : arena_(arena) {
    arena.wait(lock, [&] { return !arena.is_allocating_; });
    arena.is_allocating_ = true;
  }
  Allocating(const Allocating&) = delete;
  Allocating& operator=(const Allocating&) = delete;
  ~Allocating() {
    arena_.is_allocating_ = arena_.is_closed_ = false;
    arena_.changed_.notify_all();
  }

 private:
  Arena& arena_;
};

Arena::Lease::~Lease() {
  if (!is_over_) arena_.end_lease(slot_, conditions_);
}

Arena::Arena(const std::shared_ptr<Device>& device, const Settings& settings)
    : device_(device), host_pool_(std::make_shared<HostPool>(device)), memory_(device, settings) {}

// The watchdog cannot wake these waits: the mutex may be held across a driver call that blocks.
template <class Predicate>
void Arena::wait(Lock& lock, Predicate is_over) {
  while (!device_->watchdog().has_failed() && !is_over())
    changed_.wait_for(lock, between_looks_at_the_device);
  device_->watchdog().throw_if_failed();
}

void Arena::await_no_lease(Lock& lock) {
  is_closed_ = true;
  wait(lock, [&] { return leases_ == 0; });
}

Arena::Lease Arena::lease() {
  Lock lock(mutex_);
  wait(lock, [&] { return !is_closed_; });
  ++leases_;
  return {*this, nullptr, nullptr};
}

Arena::Lease Arena::lease_slot(const SlotRequest& request) {
  Lock lock(mutex_);
  const std::size_t size_before = memory_.size();
  Lease leased = take_slot(lock, request);
  const std::size_t size = memory_.size();
  lock.unlock();
  if (size > size_before) device_->log().debug("the arena has grown to " + format_bytes(size));
  return leased;
}

Arena::Lease Arena::take_slot(Lock& lock, const SlotRequest& request) {
  const Allocating allocating(*this, lock);
  const auto [slot, conditions] = find_slot(lock, request);
  slot->name.assign("an event of ").append(request.name);
  slot->labels = request.labels;
  slot->ranges.assign(request.ranges.begin(), request.ranges.end());
  slot->leased_bytes = request.bytes;
  for (Region* region : {slot, conditions}) {
    if (region != nullptr && region->leases++ == 0) count_use(region->leased_bytes);
  }
  ++slot_leases_;
  ++leases_;
  return {*this, slot, conditions};
}

void Arena::end_lease(Region* slot, Region* conditions) {
  const std::lock_guard lock(mutex_);
  if (slot != nullptr) keep_peak_map();
  --leases_;
  if (slot != nullptr) --slot_leases_;
  for (Region* region : {slot, conditions}) {
    if (region != nullptr && --region->leases == 0) used_bytes_ -= region->leased_bytes;
  }
  changed_.notify_all();
}

// OpenCL forbids writing a memory object that a kernel reads, so a new version takes a region that
// no event uses: best one of the same chain, which has all that has not changed.
Region* Arena::conditions_for(const SlotRequest& request) {
  const std::size_t bytes = condition_bytes(request);
  Region* found = nullptr;
  for (const auto& region : memory_.regions()) {
    if (region->chain != request.labels.get()) continue;
    if (region->conditions.lock() == request.conditions) return region.get();
    if (region->leases == 0 && region->data_bytes >= bytes) found = region.get();
  }
  if (found == nullptr) found = new_region(Region::Role::conditions, bytes, bytes);
  if (found == nullptr) return nullptr;
  found->name.assign("the conditions of ").append(request.name);
  found->chain = request.labels.get();
  found->conditions = request.conditions;
  found->buffers = *request.conditions;
  found->leased_bytes = bytes;
  return found;
}

// The slot, and the region for its conditions.
std::pair<Region*, Region*> Arena::find_slot(Lock& lock, const SlotRequest& request) {
  while (true) {
    Region* const conditions = request.conditions ? conditions_for(request) : nullptr;
    if (conditions != nullptr || !request.conditions) {
      Region* slot = idle_slot(request.bytes);
      if (slot == nullptr)
        slot = new_region(Region::Role::event, with_headroom(request.bytes), request.bytes);
      if (slot != nullptr) return {slot, conditions};
    }
    if (memory_.remove_idle()) continue;
    const bool is_largest = memory_.size() >= memory_.limit() || was_refused_;
    if (const std::size_t in_flight = slot_leases_; in_flight > 0 && is_largest) {
      wait(lock, [&] { return slot_leases_ < in_flight; });
    } else if (!grow_for(lock, request) && !reclaim(lock)) {
      throw_full(request.conditions ? "an event with its conditions" : "an event",
                 request.bytes + condition_bytes(request), &request);
    }
  }
}

Region* Arena::idle_slot(std::size_t bytes) {
  Region* best = nullptr;
  for (const auto& region : memory_.regions()) {
    if (region->role != Region::Role::event || region->leases != 0) continue;
    if (region->data_bytes < bytes) continue;
    if (best == nullptr || region->data_bytes < best->data_bytes) best = region.get();
  }
  return best;
}

Region* Arena::new_region(Region::Role role, std::size_t ample, std::size_t least) {
  Region& region = memory_.add_region(role, {});
  if (memory_.carve(region, ample) || memory_.carve(region, least)) return &region;
  memory_.remove_region(region);
  return nullptr;
}

bool Arena::grow_for(Lock& lock, const SlotRequest& request) {
  const auto slot_bytes = [&](std::size_t data) {
    return memory_.region_bytes(Region::Role::event, data);
  };
  const std::size_t conditions =
      memory_.region_bytes(Region::Role::conditions, condition_bytes(request));
  const std::size_t needed = memory_.kept_bytes() + conditions + slot_bytes(request.bytes);
  if (needed > memory_.limit()) return false;
  // With room for their next version too, an update need not stop anyone.
  std::size_t wanted =
      memory_.kept_bytes() + 2 * conditions + slot_bytes(with_headroom(request.bytes));
  for (const auto& region : memory_.regions()) {
    if (region->role == Region::Role::event && region->leases != 0) {
      wanted += slot_bytes(with_headroom(region->leased_bytes));
    } else if (const auto held = region->conditions.lock(); held && held != request.conditions) {
      wanted += region->place.bytes;
    }
  }
  await_no_lease(lock);
  // Growing by a part of the whole keeps the number of stops small.
  was_refused_ =
      !memory_.rebuild(std::min(std::max(wanted, with_headroom(memory_.size())), memory_.limit()));
  return !was_refused_ || memory_.rebuild(needed);
}

// Takes back the room that dropped buffers have left. False if there is none.
bool Arena::reclaim(Lock& lock) {
  if (!memory_.can_trim()) return false;
  await_no_lease(lock);
  memory_.trim();
  return true;
}

Region& Arena::add_slot(std::string_view name) {
  const std::lock_guard lock(mutex_);
  return memory_.add_region(Region::Role::held, name);
}

void Arena::remove_slot(const Region& region) {
  const std::lock_guard lock(mutex_);
  memory_.remove_region(region);
}

std::size_t Arena::allocate(Region& region, const BufferRequest& request) {
  Lock lock(mutex_);
  const Allocating allocating(*this, lock);
  const auto& [name, space, size, poisoned, guarded] = request;
  const std::size_t start = space == Space::slot ? slot_header_bytes : 0;
  const Extent extent{lowest_free_offset(region.held(space), start, size.total), size.total};
  if (space == Space::constant && extent.end() > constant_bytes()) {
    throw Error(ErrorKind::out_of_memory,
                fmt::format("the constant {} of {} bytes does not fit the constant block of {} "
                            "bytes; raise memory.constants",
                            name, size.bytes, constant_bytes()));
  }
  make_room(lock, region, space == Space::constant ? slot_header_bytes : extent.end(), name);

  const auto& memory = space == Space::constant ? region.constants : region.data;
  if (poisoned) memory_.fill(memory, extent, poison_byte);
  if (guarded) {
    memory_.fill(memory, {extent.offset + size.bytes, size.total - size.bytes}, guard_byte);
  }
  auto& held = region.held(space);
  const auto is_above = [&](const Region::Held& other) {
    return other.extent.offset > extent.offset;
  };
  held.insert(std::ranges::find_if(held, is_above), {std::string(name), extent});
  count_use(extent.bytes);
  return extent.offset;
}

void Arena::make_room(Lock& lock, Region& region, std::size_t data_bytes, std::string_view buffer) {
  if (data_bytes <= region.data_bytes) return;
  const bool is_held = region.role == Region::Role::held;
  const std::size_t ample =
      std::max({data_bytes, 2 * region.data_bytes, is_held ? smallest_held_slot : 0});
  // No command can be using an empty slot, so that one may move while the others work.
  const bool is_unused = is_held && region.buffers.empty() && region.constant_values.empty();
  if (is_unused && (memory_.carve(region, ample) || memory_.carve(region, data_bytes))) return;

  do {
    for (const std::size_t bytes : {ample, data_bytes}) {
      const std::size_t total =
          memory_.kept_bytes() - region.place.bytes + memory_.region_bytes(region.role, bytes);
      if (total > memory_.limit()) continue;
      await_no_lease(lock);
      if (memory_.rebuild(total, &region, bytes)) return;
    }
  } while (reclaim(lock));
  throw_full(fmt::format("the buffer {}, with those before it in its slot,", buffer), data_bytes);
}

void Arena::free(Region& region, Space space, std::size_t offset, bool poisoned) noexcept {
  const std::lock_guard lock(mutex_);
  keep_peak_map();
  auto& held = region.held(space);
  const auto buffer =
      std::ranges::find(held, offset, [](const auto& h) { return h.extent.offset; });
  const Extent extent = buffer->extent;
  held.erase(buffer);
  used_bytes_ -= extent.bytes;
  try {
    if (poisoned && space == Space::slot) memory_.fill(region.data, extent, poison_byte);
  } catch (const Error&) {  // The device has failed, which its users are told.
  }
}

void Arena::upload_permanent(std::size_t offset, std::span<const std::byte> bytes) {
  const auto copy = std::make_shared<std::vector<std::byte>>(bytes.begin(), bytes.end());
  Lock lock(mutex_);
  const Allocating allocating(*this, lock);
  await_no_lease(lock);  // No kernel may read a memory object while it is written.
  memory_.write(permanent().data, offset, copy);
}

void Arena::count_use(std::size_t bytes) {
  is_at_new_peak_ |= used_bytes_ + bytes > peak_bytes_;
  peak_bytes_ = std::max(peak_bytes_, used_bytes_ += bytes);
}

// Before the use falls, so that a row of allocations costs one map.
void Arena::keep_peak_map() noexcept try {
  if (std::exchange(is_at_new_peak_, false)) peak_map_ = memory_.map_in_use();
} catch (const std::bad_alloc&) {
  peak_map_.clear();
}

MemoryStatistics Arena::statistics() const {
  const std::lock_guard lock(mutex_);
  return unlocked_statistics();
}

MemoryStatistics Arena::unlocked_statistics() const {
  MemoryStatistics memory = memory_.statistics();
  memory.used_bytes = used_bytes_;
  memory.peak_bytes = peak_bytes_;
  memory.peak_map = is_at_new_peak_ ? memory_.map_in_use() : peak_map_;
  return memory;
}

void Arena::throw_full(std::string_view what, std::size_t bytes, const SlotRequest* event) const {
  MemoryStatistics memory = unlocked_statistics();
  if (event != nullptr) {
    memory.map.push_back({"the event that does not fit", memory_.kept_bytes(), event->bytes,
                          describe_buffers(event->ranges, *event->labels)});
  }
  throw Error(ErrorKind::out_of_memory,
              fmt::format("{} needs {}, and the arena cannot grow that far; raise memory.limit, or "
                          "use a device with more memory\n{}",
                          what, format_bytes(bytes), trimmed(to_string(memory))));
}

}  // namespace gpureco::detail
