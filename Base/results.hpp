// What a chain gives back for one event.
#pragma once

#include <memory>
#include <optional>
#include <span>
#include <string>
#include <string_view>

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
  /// How often a capacity was too small, so that the event ran again.
  [[nodiscard]] unsigned reruns() const;

 private:
  friend std::optional<Difference> first_difference(const Results& a, const Results& b);
  [[nodiscard]] std::span<const std::byte> find(std::string_view name,
                                                detail::ElementType type) const;
  std::shared_ptr<const detail::EventOutput> output_;
};

/// Compares the used range of every step's outputs, in the order of the steps.
/// Both events must have been submitted with `keep_steps`, to chains with the same steps.
std::optional<Difference> first_difference(const Results& a, const Results& b);

}  // namespace gpureco
