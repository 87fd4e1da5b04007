// The thread on which users' callbacks run, so that they never hold up a stream or a driver.
#pragma once

#include <functional>
#include <memory>
#include <thread>

#include "Base/event.hpp"
#include "Base/log.hpp"

namespace gpureco::detail {

/// Logs an exception from the callback, which goes no further.
void call_contained(const std::function<void()>& callback, const Logger& log);

/// A callback may destroy it.
class CallbackThread {
 public:
  explicit CallbackThread(Logger log);
  CallbackThread(const CallbackThread&) = delete;
  CallbackThread& operator=(const CallbackThread&) = delete;
  ~CallbackThread();

  /// Does nothing the second time. It is apart from `post`, whose callers could report no error.
  void start();
  void post(std::function<void()> callback);
  /// Waits until all callbacks so far have returned, unless a callback is the caller.
  void drain(Deadline deadline);

 private:
  struct Shared;
  static void serve(const std::shared_ptr<Shared>& shared);
  std::shared_ptr<Shared> shared_;
  std::thread thread_;
};

}  // namespace gpureco::detail
