// Processors: the steps of a chain. Each declares its buffers once, and enqueues kernels per event.
#pragma once

#include "Base/commands.hpp"
#include "Base/plan.hpp"

namespace gpureco {
namespace detail {
class EventRecorder;
}

/// One event or batch, as a processor sees it. `launch`, `fill`, `zero` and `copy` are in
/// commands.hpp.
class Step : public detail::Commands<Step> {
 public:
  [[nodiscard]] const Sizes& sizes() const;
  [[nodiscard]] std::size_t input_size() const { return sizes().input(); }
  template <class T>
  [[nodiscard]] std::size_t size(const Buffer<T>& buffer) const {
    return bytes(buffer.range()) / sizeof(T);
  }
  template <class T>
  [[nodiscard]] std::size_t size(const PermanentBuffer<T>& buffer) const {
    return bytes(buffer.range()) / sizeof(T);
  }
  /// 1, unless the chain takes batches.
  [[nodiscard]] std::size_t events() const { return sizes().events(); }
  /// To pass to a kernel, which asks whether its results fit.
  [[nodiscard]] Capacity capacity(CapacityId id) const {
    return {static_cast<u32>(sizes().capacity(id)), id.index};
  }
  /// The value that this event was submitted with.
  template <class T>
  [[nodiscard]] const T& value(const Constant<T>& constant) const {
    return *reinterpret_cast<const T*>(constant_bytes(constant.range()));
  }

  /// Waits for the commands so far, and downloads a few elements to decide on, which are valid
  /// until the step returns. After a kernel's error or an overflow it throws: let that pass.
  template <class T>
  [[nodiscard]] std::span<const T> read(const Buffer<T>& buffer) {
    const std::span<const std::byte> value = read_bytes(buffer.range());
    return {reinterpret_cast<const T*>(value.data()), value.size() / sizeof(T)};
  }
  /// Zeroes `changed` and calls `round()`, until a round leaves it zero. Returns the number of
  /// rounds. An event that needs more than `most_rounds` fails. In a batch, further rounds must not
  /// change an event that has converged.
  ///
  ///     step.repeat(50, changed_, [&] { step.launch<kernels::spread>(n, labels_, changed_); });
  template <class Round>
  unsigned repeat(unsigned most_rounds, const Buffer<u32>& changed, Round round) {
    for (unsigned rounds = 0; rounds < most_rounds; ++rounds) {
      zero(changed);
      round();
      if (is_zero(changed)) return rounds + 1;
    }
    throw_not_converged(most_rounds);
  }
  /// The later steps do not run. The event's results say so, and have the downloaded buffers that
  /// earlier steps finished; the others are empty.
  void reject(std::string_view reason);
  /// The same for one event of a batch, in a step that allows batches.
  void reject(std::size_t event, std::string_view reason);

 private:
  friend class detail::EventRecorder;
  friend class detail::Commands<Step>;
  explicit Step(detail::EventRecorder& recorder) : recorder_(recorder) {}

  [[nodiscard]] std::size_t bytes(const detail::BufferRange& range) const;
  [[nodiscard]] const std::byte* constant_bytes(const detail::BufferRange& range) const;
  std::span<const std::byte> read_bytes(const detail::BufferRange& range);
  bool is_zero(const Buffer<u32>& flags);
  [[noreturn]] void throw_not_converged(unsigned rounds) const;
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
  /// Called for each event, on a thread of the library, one call at a time, except that others
  /// may run while it waits in `Step::read`. It must not call the Reconstruction. An exception
  /// fails the event alone.
  virtual void enqueue(Step& step) const = 0;
  /// Called in its place while the step is switched off, after its new buffers were zeroed.
  virtual void bypass(Step& /*step*/) const {}
};

}  // namespace gpureco
