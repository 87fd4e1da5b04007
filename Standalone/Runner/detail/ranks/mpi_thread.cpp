#include "Standalone/Runner/detail/ranks/mpi_thread.hpp"

#include <fmt/core.h>

#include <future>

#include "Standalone/Runner/detail/ranks/launch.hpp"

namespace gpureco::runner::detail {
namespace {

constexpr std::chrono::seconds tick_period(1);
/// A pause is this fraction of the time since the last message.
constexpr int quiet_per_pause = 4;

}  // namespace

MpiThread::MpiThread(int ranks, Supervisor& supervisor) {
  const std::string need = fmt::format("a job of {} ranks needs the MPI module", ranks);
  auto* const join = reinterpret_cast<decltype(&gpureco_mpi_join)>(
      io::detail::module_function("mpi", "gpureco_mpi_join", need));
  std::promise<Place> joining;
  std::future<Place> joined = joining.get_future();
  thread_ = std::thread([this, join, &supervisor, joining = std::move(joining)]() mutable {
    supervisor.disregard_this_thread();
    std::unique_ptr<Network> network;
    join(network);
    joining.set_value(network->place());
    serve(*network);
  });
  place_ = joined.get();
  if (place_.ranks > 1) return;
  leave({});
  refuse_unjoined(ranks);
}

MpiThread::~MpiThread() { stop(); }

void MpiThread::listen(Listener listener) {
  const std::scoped_lock lock(mutex_);
  listener_ = std::move(listener);
}

void MpiThread::expect(bool is_expected) {
  const std::scoped_lock lock(mutex_);
  is_expecting_ = is_expected;
  changed_.notify_one();
}

void MpiThread::send(Message message) {
  const std::scoped_lock lock(mutex_);
  outbox_.push_back(std::move(message));
  changed_.notify_one();
}

void MpiThread::leave(std::optional<int> abort_code) {
  {
    const std::scoped_lock lock(mutex_);
    is_leaving_ = true;
    abort_code_ = abort_code;
  }
  stop();
}

void MpiThread::stop() {
  {
    const std::scoped_lock lock(mutex_);
    is_stopping_ = true;
    changed_.notify_one();
  }
  if (thread_.joinable()) thread_.join();
}

void MpiThread::serve(Network& network) {
  std::unique_lock lock(mutex_);
  Clock::time_point last_message = Clock::now();
  Clock::time_point last_tick = last_message;
  while (!is_stopping_ || (is_leaving_ && !outbox_.empty())) {
    const Clock::time_point now = Clock::now();
    if (listener_.on_tick && now - last_tick >= tick_period) {
      last_tick = now;
      lock.unlock();
      listener_.on_tick();
      lock.lock();
    } else if (exchange(network, lock)) {
      last_message = Clock::now();
      busy_seconds_ += std::chrono::duration<double>(last_message - now).count();
    } else if (outbox_.empty() && !is_stopping_) {
      const Clock::duration pause = std::min<Clock::duration>(
          (now - last_message) / quiet_per_pause, listener_.longest_pause);
      changed_.wait_for(lock, is_expecting_ ? pause : tick_period);
    }
  }
  if (abort_code_) network.abort(*abort_code_);
  if (is_leaving_) network.leave();
}

/// Sends or receives one message, if there is one.
bool MpiThread::exchange(Network& network, std::unique_lock<std::mutex>& lock) {
  std::optional<Message> message;
  if (!outbox_.empty()) {
    message = std::move(outbox_.front());
    outbox_.pop_front();
    lock.unlock();
    network.send(*message);
    lock.lock();
  } else if (is_expecting_) {
    lock.unlock();
    message = network.poll();
    if (message) listener_.on_message(*message);
    lock.lock();
  }
  return message.has_value();
}

}  // namespace gpureco::runner::detail
