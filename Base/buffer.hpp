// Typed handles to device memory and to host memory that a device may use.
#pragma once

#include <cstddef>
#include <limits>
#include <memory>
#include <span>
#include <string>
#include <type_traits>
#include <utility>
#include <vector>

namespace gpureco {
namespace detail {

struct BufferState;

/// Bytes of a buffer.
struct BufferRange {
  static constexpr std::size_t to_the_end = std::numeric_limits<std::size_t>::max();
  std::shared_ptr<const BufferState> state;
  std::size_t offset = 0;
  std::size_t bytes = to_the_end;

  [[nodiscard]] BufferRange sub(std::size_t first, std::size_t count, std::size_t unit) const;
  [[nodiscard]] std::size_t size() const;
  [[nodiscard]] const std::string& name() const;
  /// Throws for a handle that was never given a buffer.
  [[nodiscard]] const BufferState& buffer() const;
  /// The number of bytes that it covers of a buffer with `whole`. Throws if it reaches past them.
  [[nodiscard]] std::size_t size_within(std::size_t whole) const;
};

/// Host memory, and what keeps it alive.
struct HostBytes {
  std::shared_ptr<const void> owner;
  std::byte* data = nullptr;
  std::size_t size = 0;
};

template <class T, class Member>
std::size_t offset_of(Member T::*member) {
  static const T probe{};
  return static_cast<std::size_t>(reinterpret_cast<const std::byte*>(&(probe.*member)) -
                                  reinterpret_cast<const std::byte*>(&probe));
}

/// What the kinds of handle share.
template <class T>
class Handle {
  static_assert(std::is_trivially_copyable_v<T> && !std::is_const_v<T>);

 public:
  Handle() = default;
  explicit Handle(BufferRange range) : range_(std::move(range)) {}
  [[nodiscard]] const std::string& name() const { return range_.name(); }
  [[nodiscard]] const BufferRange& range() const { return range_; }

 private:
  BufferRange range_;
};

}  // namespace detail

/// Elements in a slot, for GR_IN and GR_OUT. It is aligned to 64 bytes, and padded so that a pack
/// of 16 lanes may reach past its end. Copies share the memory, which lives until the last copy and
/// the last command that uses it are gone.
///
///     Buffer<float> hits = rec.allocate<float>("hits", 1000);
///     stream.zero(hits.sub(500, 100));
template <class T>
class Buffer : public detail::Handle<T> {
 public:
  using detail::Handle<T>::Handle;
  /// A processor's buffer has a size only within an event: ask `Step::size`.
  [[nodiscard]] std::size_t size() const { return this->range().size() / sizeof(T); }
  /// `count` elements from `first`, or all from there.
  [[nodiscard]] Buffer sub(std::size_t first,
                           std::size_t count = detail::BufferRange::to_the_end) const {
    return Buffer(this->range().sub(first, count, sizeof(T)));
  }
};

/// Elements that are uploaded once and that the kernels of every slot may read, for GR_PERMANENT.
///
///     PermanentBuffer<float> gains = rec.permanent<float>("gains", host_gains);
template <class T>
class PermanentBuffer : public detail::Handle<T> {
 public:
  using detail::Handle<T>::Handle;
  [[nodiscard]] std::size_t size() const { return this->range().size() / sizeof(T); }
};

/// A chain's calibration, for GR_PERMANENT. `Chain::set` replaces it between events, also by one of
/// another size: ask `Step::size`.
///
///     Condition<float> gains = plan.condition<float>("gains", first_gains);
template <class T>
class Condition : public PermanentBuffer<T> {
 public:
  using PermanentBuffer<T>::PermanentBuffer;
};

/// Integers that kernels add to, for GR_OUT. They begin at zero for every event or batch, and the
/// chain adds them to its `totals` once that has ended well.
///
///     Accumulator<u32> occupancy = plan.accumulator<u32>("occupancy", modules);
template <class T>
class Accumulator : public Buffer<T> {
  static_assert(std::is_integral_v<T> && (sizeof(T) == 4 || sizeof(T) == 8),
                "an accumulator has integers of 32 or 64 bits, whose sum is the same in any order");

 public:
  using Buffer<T>::Buffer;
};

/// One value in a slot's constant block, for GR_CONST.
///
///     Constant<Cuts> cuts = rec.constant<Cuts>("cuts");
///     stream.set(cuts, Cuts{...}).set(cuts.member(&Cuts::min_pt), 0.1F);
template <class T>
class Constant : public detail::Handle<T> {
 public:
  using detail::Handle<T>::Handle;
  /// A part of the value, for a partial write.
  template <class Member, class Whole>
    requires std::is_same_v<Whole, T>
  [[nodiscard]] Constant<Member> member(Member Whole::*pointer) const {
    return Constant<Member>(this->range().sub(detail::offset_of(pointer), sizeof(Member), 1));
  }
};

/// Host elements with shared ownership. A device gets host memory only in this form, or as a copy,
/// because memory that a stuck device might still touch must never be freed.
///
///     HostBuffer<float> pinned = rec.pinned<float>(1000);
///     HostBuffer<const Cluster> mine(std::move(vector_of_clusters));
template <class T>
class HostBuffer {
 public:
  using Element = std::remove_const_t<T>;

  HostBuffer() = default;
  /// `owner` keeps `elements` alive.
  HostBuffer(std::shared_ptr<const void> owner, std::span<T> elements)
      : owner_(std::move(owner)), elements_(elements) {}
  explicit HostBuffer(std::vector<Element>&& elements) {
    auto owner = std::make_shared<std::vector<Element>>(std::move(elements));
    elements_ = *owner;
    owner_ = std::move(owner);
  }
  template <class Mutable>
    requires std::is_same_v<const Mutable, T>
  HostBuffer(const HostBuffer<Mutable>& other)  // NOLINT(google-explicit-constructor)
      : owner_(other.owner()), elements_(other.span()) {}

  [[nodiscard]] std::span<T> span() const { return elements_; }
  [[nodiscard]] T* data() const { return elements_.data(); }
  [[nodiscard]] std::size_t size() const { return elements_.size(); }
  [[nodiscard]] bool empty() const { return elements_.empty(); }
  [[nodiscard]] T* begin() const { return data(); }
  [[nodiscard]] T* end() const { return data() + size(); }
  T& operator[](std::size_t index) const { return elements_[index]; }
  [[nodiscard]] const std::shared_ptr<const void>& owner() const { return owner_; }

 private:
  std::shared_ptr<const void> owner_;
  std::span<T> elements_;
};

namespace detail {

template <class T>
HostBytes bytes_of(const HostBuffer<T>& host) {
  // Only reads take the memory of a HostBuffer<const T>, and the types of the callers ensure it.
  auto* data = const_cast<std::remove_const_t<T>*>(host.data());
  return {host.owner(), reinterpret_cast<std::byte*>(data), host.size() * sizeof(T)};
}

template <class T>
HostBuffer<T> elements_of(HostBytes host) {
  return {std::move(host.owner), {reinterpret_cast<T*>(host.data), host.size / sizeof(T)}};
}

}  // namespace detail
}  // namespace gpureco
