// What a rank tells the first one. The answer is its next turn, or none.
#pragma once

#include "Standalone/run/archive.hpp"
#include "Standalone/run/run_report.hpp"

namespace gpureco {

inline auto fields(Timer& t) { return std::tie(t.kind, t.name, t.calls, t.total, t.bytes); }
inline auto fields(TraceSpan& s) { return std::tie(s.kind, s.name, s.stream, s.time); }

}  // namespace gpureco

namespace gpureco::standalone {

inline auto fields(EventRecord& e) {
  return std::tie(e.name, e.file, e.status, e.unreadable, e.resumed, e.error, e.backend, e.clusters,
                  e.strays, e.duplicates, e.tracks, e.reruns, e.caps, e.milliseconds);
}

/// The arena's map stays with its rank.
inline auto fields(RankReport& r) {
  DeviceReport& d = r.device;
  return std::tie(r.host, r.stop_reason, r.waiting_seconds, r.peak_resident_bytes, d.device.backend,
                  d.device.id, d.device.name, d.choice, d.program, d.timers, d.memory.arena_bytes,
                  d.memory.peak_bytes, d.memory.growths, d.handles, d.trace, d.lost_spans);
}

}  // namespace gpureco::standalone

namespace gpureco::standalone::ranks {

struct EndedTurn {
  std::size_t event = 0;
  std::string outcome;      ///< For the progress line.
  bool has_record = false;  ///< A repeat that went well has none.
  EventRecord record;
};

inline auto fields(EndedTurn& t) { return std::tie(t.event, t.outcome, t.has_record, t.record); }

struct Farewell {
  RankReport report;
  bool is_interrupted = false;
  /// Of every event that it had a turn at, with their times.
  std::vector<std::pair<std::size_t, EventRecord>> records;
  std::size_t executions = 0;
  double busy_seconds = 0;
};

inline auto fields(Farewell& f) {
  return std::tie(f.report, f.is_interrupted, f.records, f.executions, f.busy_seconds);
}

struct Request {
  std::uint64_t work = 0;  ///< A fingerprint of its list of events, its physics and its outputs.
  std::vector<EndedTurn> ended;
  std::vector<std::string> shares;  ///< One for each observer.
  bool is_farewell = false;         ///< Else it asks for a turn.
  Farewell farewell;
};

inline auto fields(Request& r) {
  return std::tie(r.work, r.ended, r.shares, r.is_farewell, r.farewell);
}

}  // namespace gpureco::standalone::ranks
