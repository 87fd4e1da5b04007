// Scopes: pending work, and the buffers that must outlast it.
#pragma once

#include <deque>
#include <memory>
#include <vector>

#include "Base/reconstruction.hpp"

namespace gpureco {
namespace detail {
class Runtime;
}

/// Gathers work on one device, and waits for it when it ends. For one thread at a time.
///
///     Scope scope(rec);
///     Buffer<float> sums = scope.keep(rec.allocate<float>("sums", n));
///     scope.fork().launch<kernels::sum_left>(n, hits, sums);
///     scope.add(elsewhere.checkpoint());
///     scope.synchronize();
class Scope {
 public:
  explicit Scope(Reconstruction& rec);
  Scope(const Scope&) = delete;
  Scope& operator=(const Scope&) = delete;
  /// Synchronises, and only then releases what it keeps. A failure that `synchronize` has not
  /// thrown is logged. Like any wait, it does not end while a user event holds the work back.
  ~Scope();

  /// A stream that belongs to the scope.
  Stream& fork();
  /// Throws if the event is another device's.
  void add(const Event& event);
  /// Holds a buffer, a constant or host memory until the scope ends, and returns it.
  template <class Handle>
  Handle keep(Handle handle) {
    if constexpr (requires { handle.range(); }) check_device(handle.range());
    kept_.push_back(std::make_shared<const Handle>(handle));
    return handle;
  }

  /// Like `wait_all`, for the work so far. With nothing pending it costs nothing.
  bool synchronize(Deadline deadline = {}, const std::stop_token& stop = {});

 private:
  void check_device(const detail::BufferRange& buffer) const;

  std::shared_ptr<detail::Runtime> runtime_;
  std::deque<Stream> streams_;
  std::vector<Event> pending_;
  std::vector<std::shared_ptr<const void>> kept_;
};

}  // namespace gpureco
