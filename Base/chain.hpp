// Chains: processors in order, run for each submitted event.
#pragma once

#include <functional>
#include <initializer_list>
#include <memory>
#include <ranges>
#include <string>
#include <vector>

#include "Base/future.hpp"
#include "Base/processor.hpp"
#include "Base/results.hpp"
#include "Base/statistics.hpp"

namespace gpureco {
namespace detail {
class Scheduler;
}
class Reconstruction;

/// The caller's memory for one downloaded buffer. If it is too small, the event fails.
struct Destination {
  template <class T>
  Destination(std::string_view buffer_name, const HostBuffer<T>& host)
    requires(!std::is_const_v<T>)
      : name(buffer_name), type(detail::element_type<T>()), memory(detail::bytes_of(host)) {}
  std::string_view name;
  detail::ElementType type;
  detail::HostBytes memory;
};

/// One input of an event. A HostBuffer is shared, and any other range is copied by `submit`.
struct NamedInput {
  template <std::ranges::contiguous_range Elements>
  NamedInput(std::string_view input_name, const Elements& elements)
      : NamedInput(input_name,
                   HostBuffer<const std::ranges::range_value_t<Elements>>(nullptr, elements)) {}
  template <class T>
  NamedInput(std::string_view input_name, const HostBuffer<T>& host)
      : name(input_name), type(detail::element_type<T>()), memory(detail::bytes_of(host)) {}
  std::string_view name;
  detail::ElementType type;
  detail::HostBytes memory;
};

struct SubmitOptions {
  std::span<const Destination> destinations{};
  /// Download every step's outputs too, for `first_difference`. The event then runs alone.
  bool keep_steps = false;
  /// These end the wait for room in a full chain: `submit` throws, and the event is not taken.
  Deadline deadline{};
  std::stop_token stop{};
  /// The caller submits another event at once, so a batch that is not full waits for that one.
  bool more_follow = false;
};

/// How much a chain works on at once. Settings that are not given are 1, or fill a GPU.
struct Concurrency {
  std::size_t in_flight = 1;  ///< Batches, on all devices together.
  std::size_t batch = 1;      ///< The most events in one.
  /// A batch with so many elements of the first input takes no further event.
  std::size_t batch_elements = ~std::size_t{0};

  bool operator==(const Concurrency&) const = default;
};

/// The base of every chain: derive from `ChainOf`. Steps are added before the first event;
/// everything else may be called from any thread, at any time.
class Chain {
 public:
  Chain(const Chain&) = delete;
  Chain& operator=(const Chain&) = delete;
  virtual ~Chain();

  /// Appends a step, constructed as P(plan, arguments...).
  template <class P, class... Arguments>
  P& add(std::string_view step_name, Arguments&&... arguments) {
    return static_cast<P&>(add_step(step_name, [&](Plan& step_plan) {
      return std::make_unique<P>(step_plan, std::forward<Arguments>(arguments)...);
    }));
  }

  [[nodiscard]] std::vector<std::string> steps() const;

  /// This and `set` hold for the events submitted from now on. Earlier ones keep what they had.
  void switch_step(std::string_view step_name, bool on);
  template <class T>
  void set(const Constant<T>& constant, const std::type_identity_t<T>& value) {
    set_bytes(constant.range(), std::as_bytes(std::span(&value, 1)));
  }
  template <class T>
  [[nodiscard]] T value(const Constant<T>& constant) const {
    T result;
    get_bytes(constant.range(), std::as_writable_bytes(std::span(&result, 1)));
    return result;
  }
  /// Copies the elements, and returns the number of this version. It waits for no event.
  template <class T>
  u64 set(const Condition<T>& condition, std::type_identity_t<std::span<const T>> elements) {
    return set_condition(condition.range(), std::as_bytes(elements));
  }
  /// The Reconstruction's settings, with the changes that the chain has made since.
  [[nodiscard]] Settings settings() const;

  /// The sums over the events that are done, since the last `take_totals`.
  template <class T>
  [[nodiscard]] Totals<T> totals(const Accumulator<T>& accumulator) const {
    return totals_as<T>(sums_of(accumulator.range(), false));
  }
  /// The same, and begins again at zero. No event is lost or counted twice between two calls.
  template <class T>
  Totals<T> take_totals(const Accumulator<T>& accumulator) {
    return totals_as<T>(sums_of(accumulator.range(), true));
  }

  /// Gives the chain a known event: before its first real one, a device must give the CPU backend's
  /// bits for it, in every output of the steps that were added so far. Keep it small, but give
  /// every kernel work.
  ///
  ///     prove_with({{"hits", sample}});
  void prove_with(std::initializer_list<NamedInput> inputs);
  /// Proves the devices now, and not with the first event. No step can be added after it.
  void prove();

  [[nodiscard]] ChainStatistics statistics() const;
  [[nodiscard]] Concurrency concurrency() const;
  /// How many unfinished events make `submit` block. Keep that many submitted to fill the batches.
  [[nodiscard]] std::size_t max_pending() const;

 protected:
  struct Submitted {
    Event event;
    std::shared_ptr<void> output;
  };

  Chain(Reconstruction& rec, std::string_view name, SettingsTable table);
  Chain(Reconstruction& rec, std::string_view name, std::string_view input_name,
        detail::ElementType input_type, SettingsTable table);

  /// For what belongs to no step: constants, permanent data, capacities and modules.
  [[nodiscard]] Plan plan();
  Submitted submit_copy(std::span<const std::byte> input, const SubmitOptions& options);
  Submitted submit_shared(detail::HostBytes input, const SubmitOptions& options);
  Submitted submit_inputs(std::span<const NamedInput> inputs, const SubmitOptions& options);
  template <class Output>
  static Future<Output> future(Submitted submitted) {
    const auto extract = [](const std::shared_ptr<void>& output) {
      return Output(Results(std::static_pointer_cast<const detail::EventOutput>(output)));
    };
    return {std::move(submitted.event), std::move(submitted.output), extract};
  }

  /// Adds an input, before the steps that read it. With `as_long_as`, an event is refused unless
  /// it has as many elements of this input as of that one.
  template <class T>
  void add_input(std::string_view name, std::string_view as_long_as = {}) {
    declare_input(name, detail::element_type<T>(), as_long_as);
  }
  /// Like `set`, for a constant that stands for a setting, which `settings` then has too.
  template <class T>
  void change_setting(std::string_view key, std::string_view text, const Constant<T>& constant,
                      const std::type_identity_t<T>& value) {
    set_bytes(constant.range(), std::as_bytes(std::span(&value, 1)), key, text);
  }

 private:
  friend class Reconstruction;
  Processor& add_step(std::string_view name,
                      const std::function<std::unique_ptr<Processor>(Plan&)>& construct);
  void set_bytes(const detail::BufferRange& constant, std::span<const std::byte> value,
                 std::string_view key = {}, std::string_view text = {});
  void get_bytes(const detail::BufferRange& constant, std::span<std::byte> value) const;
  void declare_input(std::string_view name, detail::ElementType type, std::string_view as_long_as);
  u64 set_condition(const detail::BufferRange& condition, std::span<const std::byte> bytes);
  Totals<u64> sums_of(const detail::BufferRange& accumulator, bool resets) const;
  template <class T>
  static Totals<T> totals_as(const Totals<u64>& all) {
    return {{all.sums.begin(), all.sums.end()}, all.events};
  }

  std::shared_ptr<detail::Scheduler> scheduler_;
};

/// A chain that takes elements of `Input` and gives an `Output`, which is constructed from
/// `Results`. Kernels only read the input buffer. Unlike the others it has no padding, and only its
/// element's alignment, because on the host's processor it is the caller's memory.
///
///     auto& chain = rec.add_chain<ChainOf<float>>("calibration", "hits");
///     chain.add<Histogram>("histogram");
///     Results results = chain.submit(hits).get(500ms);
template <class Input, class Output = Results>
class ChainOf : public Chain {
 public:
  /// `table` holds the chain's own settings, which are checked here.
  ChainOf(Reconstruction& rec, std::string_view name, std::string_view input_name,
          SettingsTable table = {})
      : Chain(rec, name, input_name, detail::element_type<Input>(), table) {}

  /// Copies the input and returns. Blocks while `max_pending` events are unfinished.
  Future<Output> submit(std::span<const Input> input, const SubmitOptions& options = {}) {
    return future<Output>(submit_copy(std::as_bytes(input), options));
  }
  /// The same without the copy: leave the input unchanged until the future is ready.
  template <class Host>
    requires std::is_same_v<const Input, const Host>
  Future<Output> submit(const HostBuffer<Host>& input, const SubmitOptions& options = {}) {
    return future<Output>(submit_shared(detail::bytes_of(input), options));
  }
};

/// In place of `Input`, for a chain that takes several inputs, each with its own type and length.
///
///     auto& chain = rec.add_chain<ChainOf<NamedInputs>>("pixels");
///     chain.add_input<u16>("row");
///     chain.add_input<u16>("column", "row");
///     chain.add<Clustering>("cluster");
///     Results results = chain.submit({{"row", rows}, {"column", columns}}).get(500ms);
struct NamedInputs {};

template <class Output>
class ChainOf<NamedInputs, Output> : public Chain {
 public:
  ChainOf(Reconstruction& rec, std::string_view name, SettingsTable table = {})
      : Chain(rec, name, table) {}
  using Chain::add_input;

  /// Takes each input once, in any order. Blocks while `max_pending` events are unfinished.
  Future<Output> submit(std::span<const NamedInput> inputs, const SubmitOptions& options = {}) {
    return future<Output>(submit_inputs(inputs, options));
  }
  Future<Output> submit(std::initializer_list<NamedInput> inputs,
                        const SubmitOptions& options = {}) {
    return future<Output>(submit_inputs(inputs, options));
  }
};

}  // namespace gpureco
