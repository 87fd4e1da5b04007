// What the steps of a chain declare once: their buffers, and how large those are for an event.
#pragma once

#include <functional>
#include <span>
#include <string>
#include <string_view>
#include <typeinfo>

#include "Base/buffer.hpp"
#include "Base/module.hpp"
#include "Base/settings.hpp"

namespace gpureco {
namespace detail {
class ChainPlan;
class EventLayout;
}  // namespace detail

/// Names a size that grows when a kernel finds it too small. `Step::capacity` gives its value.
struct CapacityId {
  u32 index = ~u32{0};
};

/// What the size of a buffer may depend on. In a batch, sizes are those of all its events together.
class Sizes {
 public:
  /// The number of elements that were submitted: of the chain's first input, or of a named one.
  [[nodiscard]] std::size_t input() const { return inputs_.empty() ? 0 : inputs_.front(); }
  [[nodiscard]] std::size_t input(std::string_view name) const;
  /// 1, unless the chain takes batches.
  [[nodiscard]] std::size_t events() const { return events_; }
  [[nodiscard]] std::size_t capacity(CapacityId id) const;

 private:
  friend class detail::EventLayout;
  Sizes() = default;
  const detail::ChainPlan* plan_ = nullptr;
  std::span<const std::size_t> inputs_;
  std::size_t events_ = 1;
  std::span<const u32> capacities_;
};

namespace detail {

/// How a buffer divides among the events of a batch, where the host knows that.
struct Share {
  enum { unknown, per_input, per_event } kind = unknown;
  std::size_t each = 1;
  std::string input{};
};

}  // namespace detail

/// A number of elements: fixed, a capacity, or a function of `Sizes`.
///
///     plan.output<u32>("rows", rows + 1);
///     plan.output<Track>("tracks", max_tracks);
///     plan.scratch<u32>("keys", [](const Sizes& sizes) { return 2 * sizes.input(); });
class Count {
 public:
  // NOLINTBEGIN(google-explicit-constructor)
  Count(std::size_t fixed) : count_([fixed](const Sizes&) { return fixed; }) {}
  Count(CapacityId id) : count_([id](const Sizes& sizes) { return sizes.capacity(id); }) {}
  template <class Function>
    requires std::is_invocable_r_v<std::size_t, Function, const Sizes&>
  Count(Function function) : count_(std::move(function)) {}
  // NOLINTEND(google-explicit-constructor)

  /// `each` for every element of the chain's first input, or of a named one.
  static Count per_input(std::string_view name = {}, std::size_t each = 1);
  /// `each` for every event of a batch.
  static Count per_event(std::size_t each = 1);
  /// One more than there are events, for `Plan::used_ranges`.
  static Count starts();
  std::size_t operator()(const Sizes& sizes) const { return count_(sizes); }

 private:
  friend class detail::ChainPlan;
  std::function<std::size_t(const Sizes&)> count_;
  detail::Share share_;
};

namespace detail {

/// Tells element types apart, also across shared libraries.
struct ElementType {
  std::string_view name;
  std::size_t size = 0;
};

template <class T>
ElementType element_type() {
  return {typeid(T).name(), sizeof(T)};
}

enum class Use { input, update, output, scratch, accumulate };

}  // namespace detail

/// Where a processor's constructor declares what it needs. Names are shared by the whole chain.
/// A buffer lives from the step that makes it to the last that names it; then its memory is reused.
/// One that is downloaded lives for the whole event. Fresh buffers hold undefined bytes.
class Plan {
 public:
  /// A buffer of an earlier step, or one of the chain's inputs, which this step reads.
  template <class T>
  Buffer<T> input(std::string_view name) {
    return Buffer<T>(find(name, detail::element_type<T>(), detail::Use::input));
  }
  /// A buffer of an earlier step, which this step changes.
  template <class T>
  Buffer<T> update(std::string_view name) {
    return Buffer<T>(find(name, detail::element_type<T>(), detail::Use::update));
  }
  /// A new buffer whose used range is the same on every backend, and is compared.
  template <class T>
  Buffer<T> output(std::string_view name, Count count) {
    return Buffer<T>(make(name, detail::element_type<T>(), std::move(count), detail::Use::output));
  }
  /// A new buffer that is never compared. Later steps may name it too.
  template <class T>
  Buffer<T> scratch(std::string_view name, Count count) {
    return Buffer<T>(make(name, detail::element_type<T>(), std::move(count), detail::Use::scratch));
  }
  /// Data that is copied now, and uploaded once.
  template <class T>
  PermanentBuffer<T> permanent(std::string_view name, std::span<const T> elements) {
    return PermanentBuffer<T>(
        make_permanent(name, detail::element_type<T>(), std::as_bytes(elements)));
  }
  template <class T>
  PermanentBuffer<T> permanent(std::string_view name) {
    return PermanentBuffer<T>(find_permanent(name, detail::element_type<T>()));
  }
  /// Data that `Chain::set` can replace between events. `elements` are copied, as its version 0.
  template <class T>
  Condition<T> condition(std::string_view name, std::span<const T> elements) {
    return Condition<T>(make_condition(name, detail::element_type<T>(), std::as_bytes(elements)));
  }
  template <class T>
  Condition<T> condition(std::string_view name) {
    return Condition<T>(find_condition(name, detail::element_type<T>()));
  }
  /// Sums over all events, which this step adds to.
  template <class T>
  Accumulator<T> accumulator(std::string_view name, std::size_t count) {
    return Accumulator<T>(
        make_accumulator(name, detail::element_type<T>(), count, std::is_signed_v<T>));
  }
  template <class T>
  Accumulator<T> accumulator(std::string_view name) {
    return Accumulator<T>(find(name, detail::element_type<T>(), detail::Use::accumulate));
  }
  /// A new constant, which `Chain::set` can change between events.
  template <class T>
  Constant<T> constant(std::string_view name, const T& value) {
    return Constant<T>(
        make_constant(name, detail::element_type<T>(), std::as_bytes(std::span(&value, 1))));
  }
  template <class T>
  Constant<T> constant(std::string_view name) {
    return Constant<T>(find_constant(name, detail::element_type<T>()));
  }

  /// A new capacity. `estimate` gives its size, and may use earlier capacities. After an overflow
  /// the event runs again with more, and later events start with more.
  CapacityId capacity(std::string_view name, Count estimate);
  CapacityId capacity(std::string_view name);

  /// Only the first `counters[index]` elements of `buffer` are downloaded and compared.
  template <class T>
  void used_length(const Buffer<T>& buffer, const Buffer<u32>& counters, std::size_t index = 0) {
    set_counter(buffer.range(), counters.range(), index * sizeof(u32));
  }
  /// The same with a member of the first element of `counters`.
  template <class T, class Counters>
  void used_length(const Buffer<T>& buffer, const Buffer<Counters>& counters,
                   u32 Counters::*member) {
    set_counter(buffer.range(), counters.range(), detail::offset_of(member));
  }
  /// The same with a length that the host knows.
  template <class T>
  void used_length(const Buffer<T>& buffer, Count count) {
    set_used_count(buffer.range(), std::move(count));
  }

  /// Promises that this step gives each event the same result when several share its buffers, one
  /// after the other. If all steps do, the chain runs up to `batch` events with one set of
  /// launches.
  void allow_batches();
  /// Event e of a batch has the elements from `starts[e]` to before `starts[e + 1]` of the chain's
  /// first input, or of a named one.
  Buffer<u32> event_starts(std::string_view input_name = {});
  /// In place of `used_length`, for batches: the result of event e is the elements from `starts[e]`
  /// to before `starts[e + 1]`. Buffers that are counted `per_input` or `per_event` need none.
  template <class T>
  void used_ranges(const Buffer<T>& buffer, const Buffer<u32>& starts) {
    set_counter(buffer.range(), starts.range(), 0, true);
  }

  /// Makes the buffer a part of the event's `Results`.
  template <class T>
  void download(const Buffer<T>& buffer) {
    set_downloaded(buffer.range());
  }

  /// Builds a module now, and not at its first launch.
  void load(const Module& module);
  [[nodiscard]] const Settings& settings() const;

 private:
  friend class Chain;
  explicit Plan(detail::ChainPlan& plan) : plan_(plan) {}

  using Range = detail::BufferRange;
  using Type = detail::ElementType;
  Range find(std::string_view name, Type type, detail::Use use);
  Range make(std::string_view name, Type type, Count count, detail::Use use);
  Range find_permanent(std::string_view name, Type type);
  Range make_permanent(std::string_view name, Type type, std::span<const std::byte> bytes);
  Range find_condition(std::string_view name, Type type);
  Range make_condition(std::string_view name, Type type, std::span<const std::byte> bytes);
  Range make_accumulator(std::string_view name, Type type, std::size_t count, bool is_signed);
  Range find_constant(std::string_view name, Type type);
  Range make_constant(std::string_view name, Type type, std::span<const std::byte> bytes);
  void set_counter(const Range& buffer, const Range& counters, std::size_t offset,
                   bool is_starts = false);
  void set_used_count(const Range& buffer, Count count);
  void set_downloaded(const Range& buffer);

  detail::ChainPlan& plan_;
};

}  // namespace gpureco
