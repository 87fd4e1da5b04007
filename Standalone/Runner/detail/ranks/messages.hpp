// What a rank tells the first one. The answer is its next turn, or none.
#pragma once

#include "Standalone/Runner/detail/run/run_report.hpp"
#include "Standalone/Runner/detail/run/schedule.hpp"

namespace gpureco::runner::detail {

struct EndedTurn {
  std::size_t event = 0;
  std::string outcome;      ///< For the progress line.
  bool has_record = false;  ///< A repeat that went well has none.
  EventRecord record;
};

struct FinalReport {
  RankReport report;
  bool is_interrupted = false;
  /// Of every event that it had a turn at, with their times.
  std::vector<std::pair<std::size_t, EventRecord>> records;
  std::size_t executions = 0;
  double busy_seconds = 0;
};

struct Request {
  std::uint64_t work = 0;  ///< A fingerprint of its list of events, its physics and its outputs.
  std::vector<EndedTurn> ended;
  std::vector<std::string> shares;  ///< One for each observer.
  Warnings warnings;                ///< Since its last request.
  bool is_final = false;            ///< Else it asks for a turn.
  FinalReport final_report;
};

using Answer = std::optional<Turn>;

std::string encode(const Request& request);
std::string encode(const Answer& answer);
/// These two throw if the bytes are cut off.
Request decode_request(std::string_view bytes);
Answer decode_answer(std::string_view bytes);

}  // namespace gpureco::runner::detail
