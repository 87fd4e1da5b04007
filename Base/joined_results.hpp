// One event's results, made of those of several submissions.
#pragma once

#include "Base/results.hpp"

namespace gpureco {

class Reconstruction;

/// The joined results have the buffers that are added here. They tell of the settings of the last
/// part, of the reruns of all, and of the fallback if any part ran on it.
///
///     JoinedResults joined;
///     for (const Results& half : halves) joined.note(half, "a half");
///     joined.add("hits", HostBuffer<const Hit>(std::move(hits_of_both)));
///     return joined.finish();
class JoinedResults {
 public:
  explicit JoinedResults(Reconstruction& rec);

  /// Keeps none of the part's buffers, but those of `keep_steps`: `first_difference` then names
  /// their steps as "STEP of `label`".
  void note(const Results& part, std::string_view label);

  /// With a step it is no result, but that step's output for `first_difference`.
  template <class T>
  void add(std::string_view name, const HostBuffer<const T>& elements, std::string_view step = {}) {
    add_bytes(name, detail::element_type<T>(), detail::bytes_of(elements), step);
  }
  /// Ends the use of this object.
  [[nodiscard]] Results finish();

 private:
  void add_bytes(std::string_view name, detail::ElementType type, detail::HostBytes bytes,
                 std::string_view step);

  std::shared_ptr<detail::EventOutput> output_;
  std::string home_;  // The backend that is no fallback.
};

}  // namespace gpureco
