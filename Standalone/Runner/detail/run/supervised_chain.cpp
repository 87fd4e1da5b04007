#include "Standalone/Runner/detail/run/supervised_chain.hpp"

#include "Standalone/Runner/detail/run/proven_devices.hpp"

namespace gpureco::runner::detail {
namespace {

constexpr std::chrono::milliseconds progress_period(500);
constexpr std::string_view opening = "opening the device and building the kernels";

}  // namespace

SupervisedChain::SupervisedChain(const Invocation& invocation, const Settings& settings,
                                 const Workflow& workflow, std::optional<unsigned> turn)
    : SupervisedChain(invocation, settings, turn) {
  const Supervisor::DeviceCall call(supervisor_, opening);
  pipeline_ = workflow.open(*rec_);
}

SupervisedChain::SupervisedChain(const Invocation& invocation, const Settings& settings,
                                 std::optional<unsigned> turn)
    : supervisor_(invocation.supervisor) {
  const Settings proven = with_proven_devices(invocation, settings, turn);
  const Supervisor::DeviceCall call(supervisor_, opening);
  rec_ = std::make_unique<Reconstruction>(
      proven,
      [log = invocation.log](LogLevel level, std::string_view text) { log.write(level, text); });
}

SupervisedChain::~SupervisedChain() {
  // The destructor would wait for the work of a failed device, or for work that nobody wants.
  if (rec_->failure() || supervisor_.interruption().stop_requested()) {
    static_cast<void>(pipeline_.release());
    static_cast<void>(rec_.release());
    supervisor_.skip_destructors();
  }
  const Supervisor::DeviceCall call(supervisor_, "closing the device");
  pipeline_.reset();
  rec_.reset();
}

Future<Results> SupervisedChain::submit(const Input& input, const SubmitOptions& options) {
  const Supervisor::DeviceCall call(supervisor_, "submitting an event");
  return pipeline_->submit(input, options);
}

Results SupervisedChain::get(const Future<Results>& results) {
  wait(results.event());
  return results.get({}, supervisor_.interruption());
}

void SupervisedChain::prove() {
  for (Chain* chain : pipeline_->chains()) chain->prove();
}

void SupervisedChain::wait(const Event& event) {
  const Supervisor::DeviceCall call(supervisor_, "running an event");
  const std::stop_token interruption = supervisor_.interruption();
  std::uint64_t completed = 0;
  while (!event.wait(progress_period, interruption) && !interruption.stop_requested()) {
    // A GPU that works leaves the host idle.
    const std::uint64_t before = std::exchange(completed, rec_->progress());
    if (completed != before) supervisor_.note_progress();
  }
}

}  // namespace gpureco::runner::detail
