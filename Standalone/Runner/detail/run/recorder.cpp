#include "Standalone/Runner/detail/run/recorder.hpp"

#include <utility>

namespace gpureco::runner::detail {
namespace {

/// A disk that hangs must not keep the process either.
constexpr std::chrono::seconds delivery_grace(3);

double seconds_since(Clock::time_point start) {
  return std::chrono::duration<double>(Clock::now() - start).count();
}

}  // namespace

Recorder::Recorder(std::span<const io::Source> events)
    : stages_(events.size()), milliseconds_(events.size()) {
  report_.events.resize(events.size());
  for (std::size_t i = 0; i < events.size(); ++i) {
    report_.events[i].name = events[i].name;
    report_.events[i].file = events[i].file;
  }
}

void Recorder::begin() {
  const std::scoped_lock lock(mutex_);
  start_ = Clock::now();
}

void Recorder::start(std::size_t event, const Input& input, const std::string& backend) {
  const std::scoped_lock lock(mutex_);
  if (closed_ || stages_[event] != Stage::waiting) return;
  stages_[event] = Stage::on_device;
  EventRecord& record = report_.events[event];
  record.input_rows = input.rows;
  record.input_counts = input.counts;
  record.backend = backend;
}

void Recorder::time(bool is_warm_up, const std::function<std::vector<std::size_t>()>& execute) {
  if (!is_warm_up) begin_timed();
  const Clock::time_point start = Clock::now();
  std::vector<std::size_t> events;
  try {
    events = execute();
  } catch (...) {
    if (!is_warm_up) end_timed();
    throw;
  }
  const std::chrono::duration<float, std::milli> taken = Clock::now() - start;
  if (!is_warm_up) end_timed();
  const std::scoped_lock lock(mutex_);
  report_.executions += events.size();
  for (const std::size_t event : events) {
    if (!is_warm_up) milliseconds_[event].push_back(taken.count());
  }
}

void Recorder::begin_timed() {
  const std::scoped_lock lock(mutex_);
  if (timed_executions_++ == 0) busy_since_ = Clock::now();
}

void Recorder::end_timed() {
  const std::scoped_lock lock(mutex_);
  if (--timed_executions_ == 0) report_.busy_seconds += seconds_since(busy_since_);
}

void Recorder::settle(std::size_t event, const std::function<void(EventRecord&)>& deliver) {
  std::unique_lock lock(mutex_);
  if (closed_) return;
  EventRecord record = report_.events[event];
  ++deliveries_;
  lock.unlock();
  std::exception_ptr failure;
  try {
    deliver(record);
  } catch (const std::exception& error) {
    failure = std::current_exception();
    record.status = Status::failed;
    record.error = error.what();
  }
  lock.lock();
  if (!report_.events.empty()) report_.events[event] = std::move(record);
  stages_[event] = Stage::settled;
  --deliveries_;
  delivered_.notify_all();
  if (failure) std::rethrow_exception(failure);
}

std::pair<EventRecord, bool> Recorder::record(std::size_t event) const {
  const std::scoped_lock lock(mutex_);
  if (event >= report_.events.size()) return {};  // The records are closed.
  return {report_.events[event], stages_[event] == Stage::settled};
}

void Recorder::add_times(std::size_t event, std::span<const float> milliseconds) {
  const std::scoped_lock lock(mutex_);
  milliseconds_[event].insert(milliseconds_[event].end(), milliseconds.begin(), milliseconds.end());
}

void Recorder::stop(const std::string& reason) {
  const std::scoped_lock lock(mutex_);
  if (report_.stop_reason.empty()) report_.stop_reason = reason;
}

bool Recorder::is_stopped() const {
  const std::scoped_lock lock(mutex_);
  return closed_ || !report_.stop_reason.empty();
}

void Recorder::forgive_unreached() {
  const std::scoped_lock lock(mutex_);
  forgives_ = true;
}

std::optional<RunReport> Recorder::close(bool device_lost) {
  std::unique_lock lock(mutex_);
  if (std::exchange(closed_, true)) return {};
  delivered_.wait_for(lock, delivery_grace, [&] { return deliveries_ == 0; });
  if (timed_executions_ > 0) report_.busy_seconds += seconds_since(busy_since_);
  report_.wall_seconds = seconds_since(start_);
  for (std::size_t i = 0; i < stages_.size(); ++i) {
    report_.events[i].milliseconds = std::exchange(milliseconds_[i], {});
    if (stages_[i] == Stage::settled) continue;
    const bool is_lost = device_lost && stages_[i] == Stage::on_device;
    report_.events[i].status = is_lost ? Status::failed : Status::skipped;
    report_.events[i].error = is_lost ? report_.stop_reason : "not run: " + report_.stop_reason;
  }
  while (forgives_ && report_.stop_reason.empty() && !report_.events.empty() &&
         stages_[report_.events.size() - 1] == Stage::waiting) {
    report_.events.pop_back();
  }
  return std::exchange(report_, {});
}

}  // namespace gpureco::runner::detail
