// Which event a free worker takes next.
#pragma once

#include <functional>
#include <optional>

#include "Base/event.hpp"

namespace gpureco::runner::detail {

struct Turn {
  std::size_t event = 0;
  bool is_repeat = false;  ///< The event has had a turn, so this one is only for its time.
  bool operator==(const Turn&) const = default;
};

/// Gives nothing once the run is over. It is called by one worker at a time.
using Schedule = std::function<std::optional<Turn>()>;

inline Schedule each_once(std::size_t events) {
  return [events, next = std::size_t{0}]() mutable {
    return next < events ? std::optional(Turn{next++}) : std::nullopt;
  };
}

/// The first event runs however short the time is.
inline Schedule round_until(std::size_t events, Clock::time_point end) {
  return [events, end, turns = std::size_t{0}]() mutable -> std::optional<Turn> {
    if (events == 0 || (turns > 0 && Clock::now() >= end)) return {};
    const std::size_t turn = turns++;
    return Turn{turn % events, turn >= events};
  };
}

/// For `duration` seconds from now, or each event once if that is 0.
inline Schedule schedule_for(std::size_t events, double duration) {
  const auto time = std::chrono::ceil<Clock::duration>(std::chrono::duration<double>(duration));
  return duration > 0 ? round_until(events, Clock::now() + time) : each_once(events);
}

}  // namespace gpureco::runner::detail
