// Waiting on condition variables and threads.
#pragma once

#include <condition_variable>
#include <mutex>
#include <thread>

#include "Base/event.hpp"

namespace gpureco::detail {

template <class Predicate>
bool wait_until(std::condition_variable& changed, std::unique_lock<std::mutex>& lock,
                Deadline deadline, Predicate is_over) {
  if (const auto time = deadline.time()) return changed.wait_until(lock, *time, is_over);
  changed.wait(lock, is_over);
  return true;
}

/// A thread that drops the last reference to its owner cannot join itself.
inline void join_unless_current(std::thread& thread) {
  if (!thread.joinable()) return;
  if (thread.get_id() == std::this_thread::get_id()) {
    thread.detach();
  } else {
    thread.join();
  }
}

}  // namespace gpureco::detail
