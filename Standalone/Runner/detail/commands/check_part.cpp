// One part of `check`, in the process that `run_trial` has started.
#include <unistd.h>

#include <algorithm>
#include <mutex>

#include "Base/detail/device/verdicts.hpp"
#include "Standalone/Runner/detail/commands/command.hpp"
#include "Standalone/Runner/detail/commands/stream_checks.hpp"
#include "Standalone/Runner/detail/process/own_program.hpp"
#include "Standalone/Runner/detail/run/selection.hpp"
#include "Standalone/Runner/detail/run/supervised_chain.hpp"
#include "Standalone/Runner/detail/run/trial.hpp"

namespace gpureco::runner::detail {
namespace {

double median_milliseconds(SupervisedChain& chain, const Input& input) {
  constexpr std::size_t fewest_runs = 5;
  chain.run(input);
  const Clock::time_point end = Clock::now() + std::chrono::milliseconds(500);
  std::vector<double> times;
  while (times.size() < fewest_runs || Clock::now() < end) {
    const Clock::time_point start = Clock::now();
    chain.run(input);
    times.push_back(std::chrono::duration<double, std::milli>(Clock::now() - start).count());
  }
  std::ranges::sort(times);
  return times[times.size() / 2];
}

Trial::Outcome outcome_of(const Error& error) {
  if (dynamic_cast<const gpureco::detail::WrongAnswer*>(&error) != nullptr)
    return Trial::Outcome::wrong;
  const bool is_users = exit_code_for(error.kind()) == ExitCode::bad_usage;
  return is_users ? Trial::Outcome::untried : Trial::Outcome::failed;
}

class Part {
 public:
  explicit Part(Invocation invocation) : invocation_(std::move(invocation)) {
    invocation_.log = {LogLevel::warning, [this](LogLevel level, std::string_view text) {
                         const std::scoped_lock lock(mutex_);
                         if (level == LogLevel::warning) trial_.warnings.emplace_back(text);
                       }};
  }

  /// The result is told before the device closes, which may crash or block too.
  ExitCode run() {
    tell(Trial::Outcome::failed, "");
    try {
      work(invocation_.settings.text(option::check_part));
      tell(Trial::Outcome::passed, "");
    } catch (const Error& error) {
      tell(outcome_of(error), error.what());
    }
    const ExitCode code =
        trial_.outcome == Trial::Outcome::passed ? ExitCode::done : ExitCode::events_failed;
    invocation_.supervisor.conclude(code);
    return code;
  }

 private:
  void work(const std::string& part) {
    if (invocation_.paths.empty()) invocation_.settings.set(option::simulate.key, "1");
    selection_.emplace(invocation_);
    if (part == "speed") selection_->list({});
    chain_.emplace(invocation_, invocation_.settings, selection_->workflow());
    trial_.program = chain_->rec().program();
    if (part == "speed") {
      selection_->load_for(chain_->rec());
      trial_.milliseconds = median_milliseconds(*chain_, *selection_->load(0));
      return;
    }
    const Supervisor::DeviceCall call(invocation_.supervisor, "testing the device");
    part == "proof" ? chain_->prove() : check_streams(chain_->rec());
  }

  /// Past the console, whose thread a crash would cut short.
  void tell(Trial::Outcome outcome, const std::string& reason) {
    const std::scoped_lock lock(mutex_);
    trial_.outcome = outcome;
    trial_.reason = reason;
    const std::string line = trial_.line();
    std::ignore = ::write(STDOUT_FILENO, line.data(), line.size());
  }

  std::mutex mutex_;
  Trial trial_;
  Invocation invocation_;
  std::optional<Selection> selection_;
  std::optional<SupervisedChain> chain_;
};

}  // namespace

ExitCode check_part_command(const Invocation& invocation) {
  be_expendable();
  return Part(invocation).run();
}

}  // namespace gpureco::runner::detail
