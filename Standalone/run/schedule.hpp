// Which event a free worker takes next.
#pragma once

#include <functional>
#include <optional>

#include "Base/event.hpp"

namespace gpureco::standalone {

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

}  // namespace gpureco::standalone
