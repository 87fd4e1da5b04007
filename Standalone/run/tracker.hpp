// The library as the commands use it: every call that may reach a driver is supervised.
#pragma once

#include <memory>

#include "Base/reconstruction.hpp"
#include "Kernels/Tpc/tracking.hpp"
#include "Standalone/cli/command.hpp"
#include "Standalone/input/input_event.hpp"

namespace gpureco::standalone {

class Tracker {
 public:
  Tracker(const Invocation& invocation, const Settings& settings, const tpc::Detector& detector);
  Tracker(const Tracker&) = delete;
  Tracker& operator=(const Tracker&) = delete;
  ~Tracker();

  /// Any thread may call these two. The wait ends on Ctrl-C, with an error of the kind `cancelled`.
  Future<tpc::Tracks> submit(const InputEvent& event, const SubmitOptions& options = {});
  tpc::Tracks wait(const Future<tpc::Tracks>& tracks);

  [[nodiscard]] Reconstruction& rec() const { return *rec_; }

 private:
  Supervisor& supervisor_;
  std::unique_ptr<Reconstruction> rec_;
  tpc::Tracking* tracking_ = nullptr;
};

}  // namespace gpureco::standalone
