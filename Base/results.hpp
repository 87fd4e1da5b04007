// What a chain gives back for one event.
#pragma once

#include <map>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "Base/event.hpp"
#include "Base/processor.hpp"

namespace gpureco {
namespace detail {
struct EventOutput;
}

/// Where two runs of one event first differ.
struct Difference {
  std::string step;
  std::string buffer;
  std::size_t element = 0;
  std::string description;  ///< A sentence with all of the above, and the two values.
};

/// The downloaded buffers of one event. Copies share them, and may outlive the Reconstruction.
///
///     Results results = chain.submit(hits).get();
///     for (u32 count : results.get<u32>("bins")) use(count);
class Results {
 public:
  explicit Results(std::shared_ptr<const detail::EventOutput> output)
      : output_(std::move(output)) {}

  /// The used range of a downloaded buffer. Valid as long as these results or a copy of them.
  template <class T>
  [[nodiscard]] std::span<const T> get(std::string_view name) const {
    const auto bytes = find(name, detail::element_type<T>());
    return {reinterpret_cast<const T*>(bytes.data()), bytes.size() / sizeof(T)};
  }
  template <class T>
  [[nodiscard]] std::span<const T> get(const Buffer<T>& buffer) const {
    return get<T>(buffer.name());
  }

  /// The backend that produced them, which after a fallback is not the Reconstruction's.
  [[nodiscard]] const std::string& backend() const;
  /// The `DeviceInfo::id` of that backend's device.
  [[nodiscard]] const std::string& device_id() const;
  /// How often a capacity was too small, so that the event ran again.
  [[nodiscard]] unsigned reruns() const;
  /// How many events shared its launches, itself included.
  [[nodiscard]] std::size_t batch_size() const;

  /// The step that rejected the event, and why. Both are empty if none did.
  [[nodiscard]] bool is_rejected() const { return !rejected_by().empty(); }
  [[nodiscard]] const std::string& rejected_by() const;
  [[nodiscard]] const std::string& rejection() const;

  /// This and the next three tell what held when the event was submitted.
  [[nodiscard]] const Settings& settings() const;
  /// Of each condition, by its name: what `Chain::set` returned, or 0 for the first.
  [[nodiscard]] const std::map<std::string, u64>& versions() const;
  [[nodiscard]] const std::vector<std::string>& steps_off() const;
  template <class T>
  [[nodiscard]] T value(const Constant<T>& constant) const {
    T result;
    get_bytes(constant.range(), std::as_writable_bytes(std::span(&result, 1)));
    return result;
  }

 private:
  friend class JoinedResults;
  friend std::optional<Difference> first_difference(const Results& a, const Results& b);
  [[nodiscard]] std::span<const std::byte> find(std::string_view name,
                                                detail::ElementType type) const;
  void get_bytes(const detail::BufferRange& constant, std::span<std::byte> value) const;
  std::shared_ptr<const detail::EventOutput> output_;
};

/// Compares the used range of every step's outputs, in the order of the steps.
/// Both events must have been submitted with `keep_steps`, to chains with the same steps.
std::optional<Difference> first_difference(const Results& a, const Results& b);

}  // namespace gpureco
