// Processors: the steps of a chain. Each declares its buffers once, and enqueues kernels per event.
#pragma once

#include <functional>
#include <span>
#include <string_view>
#include <typeinfo>

#include "Base/commands.hpp"
#include "Base/settings.hpp"

namespace gpureco {
namespace detail {
class ChainPlan;
class EventLayout;
class EventRecorder;
}  // namespace detail

/// Names a size that grows when a kernel finds it too small. `Step::capacity` gives its value.
struct CapacityId {
  u32 index = ~u32{0};
};

/// What the size of a buffer may depend on.
class Sizes {
 public:
  /// The number of elements that were submitted.
  [[nodiscard]] std::size_t input() const { return input_; }
  [[nodiscard]] std::size_t capacity(CapacityId id) const;

 private:
  friend class detail::EventLayout;
  Sizes(std::size_t input, std::span<const u32> capacities)
      : input_(input), capacities_(capacities) {}
  std::size_t input_;
  std::span<const u32> capacities_;
};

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

  /// One for each element of the input.
  static Count per_input() {
    return [](const Sizes& sizes) { return sizes.input(); };
  }
  std::size_t operator()(const Sizes& sizes) const { return count_(sizes); }

 private:
  std::function<std::size_t(const Sizes&)> count_;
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

enum class Use { input, update, output, scratch };

}  // namespace detail

/// Where a processor's constructor declares what it needs. Names are shared by the whole chain.
/// A buffer lives from the step that makes it to the last that names it; then its memory is reused.
/// One that is downloaded lives for the whole event. Fresh buffers hold undefined bytes.
class Plan {
 public:
  /// A buffer of an earlier step, or the chain's input, which this step reads.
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
  Range find_constant(std::string_view name, Type type);
  Range make_constant(std::string_view name, Type type, std::span<const std::byte> bytes);
  void set_counter(const Range& buffer, const Range& counters, std::size_t offset);
  void set_used_count(const Range& buffer, Count count);
  void set_downloaded(const Range& buffer);

  detail::ChainPlan& plan_;
};

/// One event, as a processor sees it. `launch`, `fill`, `zero` and `copy` are in commands.hpp.
class Step : public detail::Commands<Step> {
 public:
  [[nodiscard]] const Sizes& sizes() const;
  [[nodiscard]] std::size_t input_size() const { return sizes().input(); }
  template <class T>
  [[nodiscard]] std::size_t size(const Buffer<T>& buffer) const {
    return bytes(buffer.range()) / sizeof(T);
  }
  /// To pass to a kernel, which asks whether its results fit.
  [[nodiscard]] Capacity capacity(CapacityId id) const {
    return {static_cast<u32>(sizes().capacity(id)), id.index};
  }
  /// The value that this event was submitted with.
  template <class T>
  [[nodiscard]] const T& value(const Constant<T>& constant) const {
    return *reinterpret_cast<const T*>(constant_bytes(constant.range()));
  }

 private:
  friend class detail::EventRecorder;
  friend class detail::Commands<Step>;
  explicit Step(detail::EventRecorder& recorder) : recorder_(recorder) {}

  [[nodiscard]] std::size_t bytes(const detail::BufferRange& range) const;
  [[nodiscard]] const std::byte* constant_bytes(const detail::BufferRange& range) const;
  void enqueue_launch(const detail::LaunchRequest& request);
  void enqueue_fill(const detail::BufferRange& to, std::span<const std::byte> pattern);
  void enqueue_copy(const detail::BufferRange& from, const detail::BufferRange& to);

  detail::EventRecorder& recorder_;
};

/// One step of a chain. It keeps no state of an event: several are in flight, and one may run
/// twice.
///
///     class Histogram : public Processor {
///      public:
///       explicit Histogram(Plan& plan)
///           : hits_(plan.input<float>("hits")), bins_(plan.output<u32>("bins", 100)) {
///         plan.download(bins_);
///       }
///       void enqueue(Step& step) const override {
///         step.zero(bins_).launch<kernels::fill_histogram>(step.size(hits_), hits_, bins_);
///       }
///
///      private:
///       Buffer<float> hits_;
///       Buffer<u32> bins_;
///     };
class Processor {
 public:
  virtual ~Processor() = default;
  /// Called for each event, on a thread of the library, one call at a time. It must not call the
  /// Reconstruction. An exception fails the event alone.
  virtual void enqueue(Step& step) const = 0;
  /// Called in its place while the step is switched off, after its new buffers were zeroed.
  virtual void bypass(Step& /*step*/) const {}
};

}  // namespace gpureco
