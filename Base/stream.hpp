// Streams: in-order queues of commands.
#pragma once

#include <memory>
#include <span>

#include "Base/commands.hpp"
#include "Base/future.hpp"

namespace gpureco {
namespace detail {
class StreamState;
}

/// Commands run in order, and no call but `synchronize` waits for them. Different streams overlap.
/// After a failure the stream's later commands do not run, and its checkpoints fail.
/// One thread at a time may use a stream. `launch`, `fill`, `zero` and `copy` are in commands.hpp.
///
///     auto upload = rec.fork(), compute = rec.fork();
///     upload.write(hits, host_hits);
///     compute.after(upload.checkpoint());
///     compute.launch<kernels::fill_histogram>(hits.size(), hits, bins);
///     auto counts = compute.read(bins).get(500ms);
class Stream : public detail::Commands<Stream> {
 public:
  Stream(Stream&&) noexcept = default;
  Stream& operator=(Stream&& other) noexcept;
  /// Joins, and does not wait.
  ~Stream();

  /// Uploads to the start of `to`. The elements are copied before the call returns.
  template <class T>
  Stream& write(const Buffer<T>& to, std::type_identity_t<std::span<const T>> from) {
    return enqueue_write(to.range(), stage(std::as_bytes(from)));
  }
  /// The same without the copy: leave `from` unchanged until a later checkpoint has ended.
  template <class T, class Host>
    requires std::is_same_v<const T, const Host>
  Stream& write(const Buffer<T>& to, const HostBuffer<Host>& from) {
    return enqueue_write(to.range(), detail::bytes_of(from));
  }
  template <class T>
  Stream& set(const Constant<T>& constant, const std::type_identity_t<T>& value) {
    return enqueue_write(constant.range(), stage(std::as_bytes(std::span(&value, 1))));
  }

  /// Downloads all of `from` to the start of `to`, which is valid once a later checkpoint is done.
  template <class T>
  Stream& read(const Buffer<T>& from, const HostBuffer<T>& to) {
    return enqueue_read(from.range(), detail::bytes_of(to));
  }
  /// Downloads to pinned memory, and takes a checkpoint.
  template <class T>
  [[nodiscard]] Future<HostBuffer<T>> read(const Buffer<T>& from) {
    auto to = detail::elements_of<T>(pinned(from.range().size()));
    read(from, to);
    return detail::future_of(checkpoint(), std::move(to));
  }

  /// Later commands wait for these events, and fail with them. The host does not wait.
  Stream& after(const Event& event);
  Stream& after(std::span<const Event> events);

  /// An event that ends when all commands so far have.
  Event checkpoint();
  /// Closes the stream to new work, while its work goes on. Returns its last checkpoint.
  Event join();
  /// Waits for a checkpoint.
  bool synchronize(Deadline deadline = {}, const std::stop_token& stop = {});

  /// The number by which errors and traces call it.
  [[nodiscard]] unsigned id() const { return id_; }

 private:
  friend class Reconstruction;
  friend class Scope;
  friend class detail::Commands<Stream>;
  explicit Stream(std::shared_ptr<detail::StreamState> state);

  [[nodiscard]] detail::StreamState& open() const;
  [[nodiscard]] detail::HostBytes pinned(std::size_t bytes) const;
  [[nodiscard]] detail::HostBytes stage(std::span<const std::byte> bytes) const;
  Stream& enqueue_write(const detail::BufferRange& to, detail::HostBytes from);
  Stream& enqueue_read(const detail::BufferRange& from, detail::HostBytes to);
  void enqueue_launch(const detail::LaunchRequest& request);
  void enqueue_fill(const detail::BufferRange& to, std::span<const std::byte> pattern);
  void enqueue_copy(const detail::BufferRange& from, const detail::BufferRange& to);
  /// For a scope: the event of the work that it has not yet been told of, if there is any.
  Event unreported();
  void drop() noexcept;

  std::shared_ptr<detail::StreamState> state_;  ///< Null once joined.
  Event joined_;
  unsigned id_ = 0;
};

}  // namespace gpureco
