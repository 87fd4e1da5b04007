#include "Standalone/run/tracker.hpp"

#include "Base/base_settings.hpp"

namespace gpureco::standalone {
namespace {

constexpr std::chrono::milliseconds progress_period(500);

std::uint64_t completed_commands(const Reconstruction& rec) {
  std::uint64_t calls = 0;
  for (const Timer& timer : rec.timers()) calls += timer.calls;
  return calls;
}

}  // namespace

Tracker::Tracker(const Invocation& invocation, const Settings& settings,
                 const tpc::Detector& detector)
    : supervisor_(invocation.supervisor) {
  const Supervisor::DeviceCall call(supervisor_, "opening the device and building the kernels");
  rec_ = std::make_unique<Reconstruction>(
      settings,
      [log = invocation.log](LogLevel level, std::string_view text) { log.write(level, text); });
  tracking_ = &rec_->add_chain<tpc::Tracking>(detector);
}

Tracker::~Tracker() {
  // The destructor would wait for the work of a failed device, or for work that nobody wants.
  if (rec_->failure() || supervisor_.interruption().stop_requested()) {
    static_cast<void>(rec_.release());
    supervisor_.skip_destructors();
  }
  const Supervisor::DeviceCall call(supervisor_, "closing the device");
  rec_.reset();
}

Future<tpc::Tracks> Tracker::submit(const InputEvent& event, const SubmitOptions& options) {
  const Supervisor::DeviceCall call(supervisor_, "submitting an event");
  return tracking_->submit(event.clusters, options);
}

tpc::Tracks Tracker::wait(const Future<tpc::Tracks>& tracks) {
  const Supervisor::DeviceCall call(supervisor_, "running an event");
  const std::stop_token interruption = supervisor_.interruption();
  std::uint64_t completed = 0;
  while (!tracks.event().wait(progress_period, interruption) && !interruption.stop_requested()) {
    // A GPU that works leaves the host idle. Without timers, only the library can judge.
    const std::uint64_t before = std::exchange(completed, completed_commands(*rec_));
    if (completed != before || rec_->settings().text(setting::timers) == "off") {
      supervisor_.note_progress();
    }
  }
  return tracks.get({}, interruption);
}

}  // namespace gpureco::standalone
