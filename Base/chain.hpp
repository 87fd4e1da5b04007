// Chains: processors in order, run for each submitted event.
#pragma once

#include <functional>
#include <memory>
#include <string>
#include <vector>

#include "Base/future.hpp"
#include "Base/processor.hpp"
#include "Base/results.hpp"

namespace gpureco {
namespace detail {
class ChainState;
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

struct SubmitOptions {
  std::span<const Destination> destinations{};
  /// Download every step's outputs too, for `first_difference`.
  bool keep_steps = false;
  /// These end the wait for room in a full chain: `submit` throws, and the event is not taken.
  Deadline deadline{};
  std::stop_token stop{};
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

 protected:
  struct Submitted {
    Event event;
    std::shared_ptr<void> output;
  };

  Chain(Reconstruction& rec, std::string_view name, std::string_view input_name,
        detail::ElementType input_type, SettingsTable table);

  /// For what belongs to no step: constants, permanent data, capacities and modules.
  [[nodiscard]] Plan plan();
  Submitted submit_copy(std::span<const std::byte> input, const SubmitOptions& options);
  Submitted submit_shared(detail::HostBytes input, const SubmitOptions& options);

 private:
  friend class Reconstruction;
  Processor& add_step(std::string_view name,
                      const std::function<std::unique_ptr<Processor>(Plan&)>& construct);
  void set_bytes(const detail::BufferRange& constant, std::span<const std::byte> value);
  void get_bytes(const detail::BufferRange& constant, std::span<std::byte> value) const;

  std::shared_ptr<detail::ChainState> state_;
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

  /// Copies the input and returns. Blocks while `in_flight` and `backlog` events are unfinished.
  Future<Output> submit(std::span<const Input> input, const SubmitOptions& options = {}) {
    return future(submit_copy(std::as_bytes(input), options));
  }
  /// The same without the copy: leave the input unchanged until the future is ready.
  template <class Host>
    requires std::is_same_v<const Input, const Host>
  Future<Output> submit(const HostBuffer<Host>& input, const SubmitOptions& options = {}) {
    return future(submit_shared(detail::bytes_of(input), options));
  }

 private:
  static Future<Output> future(Submitted submitted) {
    const auto extract = [](const std::shared_ptr<void>& output) {
      return Output(Results(std::static_pointer_cast<const detail::EventOutput>(output)));
    };
    return {std::move(submitted.event), std::move(submitted.output), extract};
  }
};

}  // namespace gpureco
