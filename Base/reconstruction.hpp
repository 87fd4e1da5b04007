// The entry to the library.
#pragma once

#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "Base/chain.hpp"
#include "Base/registry.hpp"
#include "Base/slot.hpp"
#include "Base/statistics.hpp"
#include "Base/stream.hpp"

namespace gpureco {
namespace detail {
class DeviceSet;
const std::shared_ptr<DeviceSet>& device_set_of(Reconstruction& rec);
}  // namespace detail

/// A device that a Reconstruction has opened.
struct DeviceStatus {
  DeviceInfo info;
  std::string program;  ///< As `Reconstruction::program`.
  std::optional<Error> failure;
  unsigned reopened = 0;  ///< How often, after a failure.
  /// It was opened because those that the settings chose had failed or were passed over.
  bool is_stand_in = false;
};

/// Owns settings, devices with their arenas, streams, and chains. The constructor initialises,
/// `submit` and streams process, and `finalize` or the destructor ends. Any thread may call it.
///
/// With `device = all` or a list, the events of its chains go to whichever device is free. Streams,
/// slots and buffers are always on the first, which `device`, `program` and `memory` describe.
///
///     Reconstruction rec(Settings::from_file("config/opencl.ini"));
///     auto& tracking = rec.add_chain<tpc::Tracking>(tpc::detector("alice-run3"));
///     for (const auto& track : tracking.submit(clusters).get(500ms)) use(track);
class Reconstruction {
 public:
  /// Checks the settings, chooses and opens the devices, and touches their arenas. Keys under a
  /// prefix that no table has may be a chain's: they become an error at the first `submit`.
  explicit Reconstruction(Settings settings = {}, LogSink sink = {},
                          const BackendRegistry& backends = builtin_backends());
  /// Shares the devices, programs and arenas of `other`, whose settings for those hold, as does its
  /// timeout; others get a warning. The two may be destroyed in any order.
  Reconstruction(Settings settings, Reconstruction& other, LogSink sink = {});
  Reconstruction(const Reconstruction&) = delete;
  Reconstruction& operator=(const Reconstruction&) = delete;
  ~Reconstruction();

  /// Constructs C(*this, arguments...). The chain lives as long as this object, unless removed.
  template <class C, class... Arguments>
  C& add_chain(Arguments&&... arguments) {
    return static_cast<C&>(
        adopt(std::make_unique<C>(*this, std::forward<Arguments>(arguments)...)));
  }
  /// Waits for the chain's events, and destroys it. Their results stay valid.
  void remove_chain(Chain& chain);

  /// Builds a module now, and not at its first launch.
  void load(const Module& module);

  /// A stream from the pool.
  [[nodiscard]] Stream fork();
  /// Calls `enqueue(stream)` now, with a fresh stream. The future has its result once that is done.
  template <class Enqueue>
  auto async(Enqueue&& enqueue) {
    Stream stream = fork();
    if constexpr (std::is_void_v<std::invoke_result_t<Enqueue, Stream&>>) {
      std::forward<Enqueue>(enqueue)(stream);
      return detail::future_of(stream.join());
    } else {
      auto value = std::forward<Enqueue>(enqueue)(stream);
      return detail::future_of(stream.join(), std::move(value));
    }
  }
  [[nodiscard]] UserEvent user_event();
  /// Waits for all work that this object was given so far. Throws the first error of any
  /// stream since the last call, and the last device's unless `on_failure` deals with it. The error
  /// of a chain's event belongs to its future.
  bool synchronize(Deadline deadline = {}, const std::stop_token& stop = {});

  [[nodiscard]] Slot make_slot(std::string_view name);
  /// This and `constant` use the object's own slot.
  template <class T>
  [[nodiscard]] Buffer<T> allocate(std::string_view name, std::size_t count) {
    return own_slot().allocate<T>(name, count);
  }
  template <class T>
  [[nodiscard]] Constant<T> constant(std::string_view name) {
    return own_slot().constant<T>(name);
  }
  /// Uploads before it returns.
  template <class T>
  [[nodiscard]] PermanentBuffer<T> permanent(std::string_view name, std::span<const T> elements) {
    return PermanentBuffer<T>(upload_permanent(name, std::as_bytes(elements)));
  }
  /// Host memory that transfers fast, from a pool. The contents are undefined.
  template <class T>
  [[nodiscard]] HostBuffer<T> pinned(std::size_t count) {
    return detail::elements_of<T>(pinned_bytes(count, sizeof(T)));
  }

  /// Fails the work that waits for unset user events, waits for the rest, and refuses new work.
  /// A stuck device delays it by the timeout at most; what that device holds is leaked.
  void finalize();

  /// Those that it was made with. `Chain::settings` and `Results::settings` have later changes.
  [[nodiscard]] const Settings& settings() const;
  [[nodiscard]] const Logger& log() const;
  [[nodiscard]] const DeviceInfo& device() const;
  /// Why this backend and device were taken, as a sentence.
  [[nodiscard]] const std::string& device_choice() const;
  /// What the last module was loaded from: "native", "spirv" or "source". Empty before the first.
  [[nodiscard]] std::string program() const;
  [[nodiscard]] ShapeStyle shape_style() const;
  /// What made a device fail, if one has, and has not been opened again.
  [[nodiscard]] std::optional<Error> failure() const;
  /// Those that the settings chose, the best first, and then any that stood in for them.
  [[nodiscard]] std::vector<DeviceStatus> devices() const;
  /// Opens the failed devices again, and gives events to each that passes the self-test and every
  /// chain's proof. Its earlier streams and buffers stay failed. A stuck device is left alone.
  /// Returns whether all work now; if not, the log says why.
  bool reopen();

  /// Grows with every command that a device completes, also within an event, and whatever `timers`
  /// is. A host's own watchdog can tell a long event from a blocked one by it.
  [[nodiscard]] std::uint64_t progress() const;

  /// Those that ran, in the order of their first use.
  [[nodiscard]] std::vector<Timer> timers() const;
  /// With `timers = trace`, every command and step since `reset_timers`, up to `trace_limit`.
  [[nodiscard]] std::vector<TraceSpan> trace() const;
  void reset_timers();
  [[nodiscard]] MemoryStatistics memory() const;
  [[nodiscard]] EventStatistics event_statistics() const;

 private:
  friend const std::shared_ptr<detail::DeviceSet>& detail::device_set_of(Reconstruction& rec);
  Chain& adopt(std::unique_ptr<Chain> chain);
  Slot own_slot();
  detail::BufferRange upload_permanent(std::string_view name, std::span<const std::byte> bytes);
  detail::HostBytes pinned_bytes(std::size_t count, std::size_t element_size);

  struct State;
  std::unique_ptr<State> state_;
};

}  // namespace gpureco
