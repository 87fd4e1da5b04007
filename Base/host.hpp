// Ways to wait that fit into a host's own machinery. None costs anything unless it is used.
#pragma once

#include <coroutine>
#include <future>
#include <memory>

#include "Base/future.hpp"

namespace gpureco {

/// A std::future that gets the value or the error.
template <class T>
std::future<T> to_std_future(Future<T> future) {
  auto promise = std::make_shared<std::promise<T>>();
  std::future<T> result = promise->get_future();
  future.event().on_end([promise, future](const Event&) {
    try {
      if constexpr (std::is_void_v<T>) {
        future.get();
        promise->set_value();
      } else {
        promise->set_value(future.get());
      }
    } catch (...) {
      promise->set_exception(std::current_exception());
    }
  });
  return result;
}

inline std::future<void> to_std_future(Event event) {
  return to_std_future(detail::future_of(std::move(event)));
}

namespace detail {

template <class T>
struct Awaiter {
  Future<T> future;

  [[nodiscard]] bool await_ready() const { return future.is_ready(); }
  void await_suspend(std::coroutine_handle<> coroutine) const {
    const Event event = future.event();  // The coroutine may resume and destroy *this at any time.
    event.on_end([coroutine](const Event&) { coroutine.resume(); });
  }
  T await_resume() const { return future.get(); }
};

}  // namespace detail

/// A coroutine that had to wait goes on on the callback thread, and gets the value or the error.
template <class T>
detail::Awaiter<T> operator co_await(Future<T> future) {
  return {std::move(future)};
}

inline detail::Awaiter<void> operator co_await(Event event) {
  return {detail::future_of(std::move(event))};
}

/// A file descriptor for poll loops, which is readable from the time that an event has ended.
///
///     EventDescriptor descriptor(future.event());
///     pollfd entry{descriptor.get(), POLLIN, 0};
///     if (poll(&entry, 1, 100) == 1) use(future.get());
class EventDescriptor {
 public:
  explicit EventDescriptor(const Event& event);
  EventDescriptor(EventDescriptor&&) noexcept = default;
  EventDescriptor& operator=(EventDescriptor&& other) noexcept;
  ~EventDescriptor();

  /// This object owns it.
  [[nodiscard]] int get() const;

 private:
  class File;
  Event event_;
  std::shared_ptr<File> file_;
};

}  // namespace gpureco
