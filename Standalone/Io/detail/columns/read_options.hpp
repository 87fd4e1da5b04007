#pragma once

#include <atomic>
#include <memory>

#include "Base/log.hpp"
#include "Standalone/Io/format.hpp"

namespace gpureco::io::detail {

constexpr std::size_t default_max_rows = 20'000'000;

struct ReadOptions {
  Layout layout = {};
  std::size_t max_rows = default_max_rows;  ///< Of an event.
  std::string limit_key = {};               ///< The setting that raises that limit.
  std::string event_column = {};            ///< Such as "run,event" or "none". Empty guesses.
  Logger log = {};
  bool keeps_others = false;  ///< Whether columns that the format lacks are read too, as text.
};

using SharedOptions = std::shared_ptr<const ReadOptions>;

/// An event may be read many times, and its warnings are due once.
class FirstReading {
 public:
  explicit FirstReading(Logger log) : log_(std::move(log)) {}
  /// A silent one, but for the first call.
  [[nodiscard]] Logger take() const { return taken_->test_and_set() ? Logger() : log_; }

 private:
  Logger log_;
  std::shared_ptr<std::atomic_flag> taken_ = std::make_shared<std::atomic_flag>();
};

}  // namespace gpureco::io::detail
