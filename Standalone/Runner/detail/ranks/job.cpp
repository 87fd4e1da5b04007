#include "Standalone/Runner/detail/ranks/job.hpp"

#include <unistd.h>

#include <array>

#include "Base/base_settings.hpp"
#include "Standalone/Runner/detail/output/receipts.hpp"

namespace gpureco::runner::detail {
namespace {

using namespace std::chrono_literals;

/// Every rank waits for the first, so that one looks for messages more often.
constexpr auto longest_pause_of_first = 500us;
constexpr auto longest_pause_of_others = 20ms;
constexpr auto signal_period = 50ms;
/// For the others' last news after a signal. mpirun kills all ranks a second after its SIGTERM.
constexpr auto last_news_grace = 200ms;
/// For the first rank's report after a signal. mpirun kills all ranks at once when one exits.
constexpr auto publishing_grace = 3s;
/// Added to the timeout, so that a rank that can still speak tells of its stuck device itself.
constexpr unsigned silence_grace_seconds = 5;

std::uint64_t work_of(const Invocation& invocation, const Selection& selection,
                      std::size_t observers) {
  const Settings& settings = invocation.settings;
  std::string text = std::to_string(observers) + settings.text(option::output);
  text += std::to_string(physics_fingerprint(invocation, selection.workflow()));
  if (settings.integer(option::simulate) > 0)
    text += ini_of(settings, invocation.program.generation());
  for (const io::Source& entry : selection.events()) text.append("/").append(entry.name);
  return io::detail::fingerprint_of(text);
}

std::string host_name() {
  std::array<char, 256> name{};
  ::gethostname(name.data(), name.size() - 1);
  return name.data();
}

}  // namespace

Job::Job(const Invocation& invocation, int ranks)
    : invocation_(invocation), mpi_(ranks, invocation.supervisor) {
  if (std::ranges::count(invocation.paths, "-") > 0) {
    throw Error(ErrorKind::usage, "several ranks cannot share standard input; give a file");
  }
  mpi_.listen({[this](const Message& message) { receive(message); }, [this] { tick(); },
               is_first() ? longest_pause_of_first : longest_pause_of_others});
}

void Job::begin(const Selection& selection, const Observers& observers) {
  const Settings& settings = invocation_.settings;
  const std::scoped_lock lock(mutex_);
  observers_ = &observers;
  work_ = work_of(invocation_, selection, observers.size());
  if (!is_first()) return;
  const auto timeout = static_cast<unsigned>((settings.integer(setting::timeout_ms) + 999) / 1000);
  const DispatchRules rules{.ranks = place().ranks,
                            .work = work_,
                            .duration = settings.real(option::duration),
                            .outlives_a_rank = settings.text(setting::on_failure) != "fail",
                            .silent_ticks = timeout == 0 ? 0 : timeout + silence_grace_seconds};
  dispatcher_.emplace(selection.events(), rules, invocation_.log);
  progress_.emplace(invocation_.console, invocation_.log, selection.events().size(),
                    rules.duration);
  mpi_.expect(true);
}

std::optional<Turn> Job::next_turn() {
  const Clock::time_point start = Clock::now();
  std::unique_lock lock(mutex_);
  if (has_left_) return {};
  submit(gather_news());
  if (!wait_until(lock, last_news_grace, [&] { return !answers_.empty() || has_left_; }) ||
      has_left_)
    return {};
  const std::optional<Turn> turn = answers_.front();
  answers_.pop_front();
  if (!turn) return {};
  if (!taken_.empty())
    waiting_seconds_ += std::chrono::duration<double>(Clock::now() - start).count();
  taken_.insert(turn->event);
  return turn;
}

void Job::end_turn(EndedTurn turn) {
  const std::scoped_lock lock(mutex_);
  ended_.push_back(std::move(turn));
}

std::optional<RunReport> Job::hand_in(RunReport own) {
  std::unique_lock lock(mutex_);
  wait_until(lock, last_news_grace, [&] { return unanswered_ == 0; });
  has_left_ = true;
  Request request = gather_news();
  request.is_final = true;
  FinalReport& final_report = request.final_report;
  final_report.report = {host_name(), std::move(own.device), own.stop_reason,
                         0,           waiting_seconds_,      own.peak_resident_bytes};
  final_report.is_interrupted = invocation_.supervisor.is_signalled();
  for (const std::size_t event : taken_)
    final_report.records.emplace_back(event, own.events[event]);
  final_report.executions = own.executions;
  final_report.busy_seconds = own.busy_seconds;
  submit(std::move(request));
  if (!is_first()) return {};
  is_whole_ = wait_until(lock, last_news_grace, [&] { return dispatcher_->is_over(); }) &&
              !dispatcher_->has_lost_a_rank();
  RunReport merged = dispatcher_->close();
  merged.hand_out_seconds = mpi_.busy_seconds();
  dispatcher_.reset();
  progress_.reset();
  return merged;
}

void Job::end(ExitCode code) {
  std::unique_lock lock(mutex_);
  const bool is_released =
      is_first() || wait_until(lock, publishing_grace, [&] { return unanswered_ == 0; });
  lock.unlock();
  // The launcher is ending the job, and some ranks may be gone.
  if (!is_released || invocation_.supervisor.is_signalled()) return;
  if (!is_whole_) return mpi_.leave(std::max(static_cast<int>(code), 1));
  for (int rank = 1; is_first() && rank < place().ranks; ++rank) {
    mpi_.send({rank, encode(Answer())});
  }
  mpi_.leave({});
}

Request Job::gather_news() {
  Request request;
  request.work = work_;
  request.ended = std::exchange(ended_, {});
  if (!is_first()) request.warnings = invocation_.warnings->take();
  for (const auto& observer : *observers_) {
    if (!is_first()) request.shares.push_back(observer->take_share());
  }
  return request;
}

void Job::submit(Request request) {
  if (!is_first() || !request.is_final) ++unanswered_;
  if (is_first()) return dispatch(0, std::move(request));
  mpi_.send({0, encode(request)});
  mpi_.expect(true);
}

void Job::receive(const Message& message) try {
  const std::scoped_lock lock(mutex_);
  if (!is_first()) {
    answers_.push_back(decode_answer(message.bytes));
    mpi_.expect(--unanswered_ > 0);
    return changed_.notify_all();
  }
  const bool is_heard = dispatcher_ && dispatcher_->hear_from(message.rank);
  if (is_heard && !message.bytes.empty()) dispatch(message.rank, decode_request(message.bytes));
} catch (const Error& error) {
  invocation_.log.error(error.what());
  std::_Exit(static_cast<int>(ExitCode::bad_usage));  // The launcher then ends the others.
}

void Job::dispatch(int rank, Request request) {
  invocation_.warnings->add(std::move(request.warnings));
  for (std::size_t i = 0; i < request.shares.size() && request.work == work_; ++i) {
    try {
      if (!request.shares[i].empty()) (*observers_)[i]->add_share(request.shares[i]);
    } catch (const std::exception& error) {
      invocation_.log.error(error.what());
      dispatcher_->stop(error.what());
    }
  }
  for (const EndedTurn& turn : request.ended) progress_->advance(turn.record.name, turn.outcome);
  const bool is_final = request.is_final;
  dispatcher_->take(rank, std::move(request));
  send_answers();
  if (is_final) changed_.notify_all();
}

void Job::send_answers() {
  if (invocation_.supervisor.is_signalled()) dispatcher_->stop("the run was interrupted");
  for (const auto& [rank, turn] : dispatcher_->answers()) {
    if (rank != 0) {
      mpi_.send({rank, encode(turn)});
      continue;
    }
    answers_.push_back(turn);
    --unanswered_;
    changed_.notify_all();
  }
}

void Job::tick() {
  const std::scoped_lock lock(mutex_);
  if (!is_first() && !has_left_) mpi_.send({0, ""});  // A sign of life.
  if (!dispatcher_) return;
  dispatcher_->tick();
  send_answers();
}

bool Job::wait_until(std::unique_lock<std::mutex>& lock, Clock::duration grace,
                     const std::function<bool()>& is_ready) {
  while (!changed_.wait_for(lock, signal_period, is_ready)) {
    if (!invocation_.supervisor.is_signalled()) continue;
    if (dispatcher_) send_answers();
    return changed_.wait_for(lock, grace, is_ready);
  }
  return true;
}

}  // namespace gpureco::runner::detail
