// An event with a value.
#pragma once

#include <memory>
#include <type_traits>
#include <utility>

#include "Base/event.hpp"

namespace gpureco {
namespace detail {
/// Waits, and turns a deadline or a stop request into an error.
void wait_or_throw(const Event& event, Deadline deadline, const std::stop_token& stop);
}  // namespace detail

/// A value that is there once its event is done. Dropping a future does not wait.
///
///     Future<HostBuffer<float>> sums = stream.read(device_sums);
///     for (float sum : sums.get(500ms)) use(sum);
template <class T>
class Future {
 public:
  /// Makes the value from the state that the work has filled.
  using Extract = T (*)(const std::shared_ptr<void>& state);

  Future(Event event, std::shared_ptr<void> state, Extract extract)
      : event_(std::move(event)), state_(std::move(state)), extract_(extract) {}

  [[nodiscard]] const Event& event() const { return event_; }
  [[nodiscard]] bool is_ready() const { return event_.has_ended(); }

  /// Throws the work's error, or one of the kind `timeout` or `cancelled` if only the wait ended.
  /// May be called again, unless T can only be moved.
  T get(Deadline deadline = {}, const std::stop_token& stop = {}) const {
    detail::wait_or_throw(event_, deadline, stop);
    return extract_(state_);
  }

 private:
  Event event_;
  std::shared_ptr<void> state_;
  Extract extract_;
};

namespace detail {

template <class T>
Future<T> future_of(Event event, T value) {
  const auto extract = [](const std::shared_ptr<void>& state) -> T {
    T& stored = *static_cast<T*>(state.get());
    if constexpr (std::is_copy_constructible_v<T>) {
      return stored;
    } else {
      return std::move(stored);
    }
  };
  return {std::move(event), std::make_shared<T>(std::move(value)), extract};
}

inline Future<void> future_of(Event event) {
  return {std::move(event), nullptr, [](const std::shared_ptr<void>&) {}};
}

}  // namespace detail
}  // namespace gpureco
