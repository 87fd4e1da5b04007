#include "Standalone/Runner/detail/ranks/dispatcher.hpp"

#include <fmt/core.h>

#include <algorithm>

namespace gpureco::runner::detail {
namespace {

void add_timers(std::vector<Timer>& sum, std::span<const Timer> timers) {
  for (const Timer& timer : timers) {
    const auto same = std::ranges::find_if(
        sum, [&](const Timer& t) { return t.kind == timer.kind && t.name == timer.name; });
    if (same == sum.end()) {
      sum.push_back(timer);
      continue;
    }
    same->calls += timer.calls;
    same->total += timer.total;
    same->bytes += timer.bytes;
  }
}

}  // namespace

Dispatcher::Dispatcher(std::span<const io::Source> entries, DispatchRules rules, Logger log)
    : rules_(rules),
      events_(entries.size()),
      log_(std::move(log)),
      recorder_(entries),
      ranks_(static_cast<std::size_t>(rules.ranks)),
      starting_(rules.ranks) {
  if (rules.duration > 0) recorder_.forgive_unreached();
}

bool Dispatcher::hear_from(int rank) {
  ranks_[rank].silent_ticks = 0;
  return ranks_[rank].state != State::lost;
}

void Dispatcher::take(int rank, Request request) {
  if (ranks_[rank].state == State::starting) {
    ranks_[rank].state = State::working;
    --starting_;
    if (request.work != rules_.work) {
      const std::string reason = fmt::format(
          "rank {} has other events, physics settings or outputs than rank 0; all ranks need the "
          "same build and command, and a shared file system",
          rank);
      log_.error(reason);
      stop(reason);
    }
  }
  for (EndedTurn& turn : request.ended) {
    if (turn.has_record) keep_record(rank, turn.event, std::move(turn.record));
  }
  if (request.is_final) return take_final_report(rank, std::move(request.final_report));
  asking_.insert(rank);
}

void Dispatcher::keep_record(int rank, std::size_t event, EventRecord record) {
  const bool is_first_turn = ranks_[rank].held.erase(event) > 0;
  if (!is_first_turn && record.status != Status::failed) return;
  record.rank = rank;
  recorder_.settle(event, [&](EventRecord& kept) {
    if (kept.status != Status::failed) kept = std::move(record);
  });
}

void Dispatcher::take_final_report(int rank, FinalReport final_report) {
  for (auto& [event, record] : final_report.records) {
    recorder_.add_times(event, record.milliseconds);
    if (ranks_[rank].held.contains(event)) keep_record(rank, event, std::move(record));
  }
  executions_ += final_report.executions;
  busy_seconds_ = std::max(busy_seconds_, final_report.busy_seconds);
  final_report.report.turns = ranks_[rank].report.turns;
  ranks_[rank].report = std::move(final_report.report);
  ranks_[rank].state = State::left;
  const std::string reason = ranks_[rank].report.stop_reason;
  if (!reason.empty()) retire(rank, reason, final_report.is_interrupted || !rules_.outlives_a_rank);
}

void Dispatcher::retire(int rank, const std::string& reason, bool stops_job) {
  asking_.erase(rank);
  const auto is_gone = [](const Rank& r) { return !r.report.stop_reason.empty(); };
  if (stops_job || std::ranges::all_of(ranks_, is_gone)) {
    stop(fmt::format("rank {}: {}", rank, reason));
  } else {
    log_.warning(fmt::format("rank {} leaves its share to the others: {}", rank, reason));
  }
}

void Dispatcher::tick() {
  for (int rank = 1; rank < rules_.ranks && rules_.silent_ticks > 0; ++rank) {
    Rank& r = ranks_[rank];
    if (r.state >= State::left || ++r.silent_ticks <= rules_.silent_ticks) continue;
    if (std::exchange(r.state, State::lost) == State::starting) --starting_;
    r.report.stop_reason = fmt::format("it has been silent for {} s", rules_.silent_ticks);
    const std::string error = fmt::format("rank {} is lost: {}", rank, r.report.stop_reason);
    log_.error(error);
    for (const std::size_t event : r.held) {
      recorder_.settle(event, [&](EventRecord& record) {
        record.status = Status::failed;
        record.rank = rank;
        record.error = error;
      });
    }
    retire(rank, r.report.stop_reason, !rules_.outlives_a_rank);
  }
}

void Dispatcher::stop(const std::string& reason) { recorder_.stop(reason); }

Dispatcher::Answers Dispatcher::answers() {
  const bool is_stopped = recorder_.is_stopped();
  if (starting_ > 0 && !is_stopped) return {};
  if (!schedule_) {
    recorder_.begin();
    schedule_ = schedule_for(events_, rules_.duration);
  }
  Answers answers;
  for (const int rank : std::exchange(asking_, {})) {
    const std::optional<Turn> turn = is_stopped ? std::nullopt : schedule_();
    if (turn) ++ranks_[rank].report.turns;
    if (turn && !turn->is_repeat) ranks_[rank].held.insert(turn->event);
    answers.emplace_back(rank, turn);
  }
  return answers;
}

bool Dispatcher::is_over() const {
  return std::ranges::all_of(ranks_, [](const Rank& rank) { return rank.state >= State::left; });
}

bool Dispatcher::has_lost_a_rank() const {
  return std::ranges::count(ranks_, State::lost, &Rank::state) > 0;
}

RunReport Dispatcher::close() {
  RunReport report = *recorder_.close(/*device_lost=*/false);
  report.executions = executions_;
  report.busy_seconds = busy_seconds_;
  const auto first = std::ranges::find_if(
      ranks_, [](const Rank& rank) { return !rank.report.device.device.backend.empty(); });
  if (first != ranks_.end()) report.device = first->report.device;
  report.device.timers.clear();
  for (const Rank& rank : ranks_) {
    add_timers(report.device.timers, rank.report.device.timers);
    report.peak_resident_bytes =
        std::max(report.peak_resident_bytes, rank.report.peak_resident_bytes);
    const MemoryStatistics& memory = rank.report.device.memory;
    if (memory.peak_bytes > report.device.memory.peak_bytes) report.device.memory = memory;
    report.ranks.push_back(rank.report);
  }
  return report;
}

}  // namespace gpureco::runner::detail
