// The library as the commands use it: every call that may reach a driver is supervised.
#pragma once

#include "Standalone/Runner/detail/cli/invocation.hpp"

namespace gpureco::runner::detail {

class SupervisedChain {
 public:
  /// Opens a device that has proven itself; `turn` is that of `with_proven_devices`.
  /// `workflow` must outlive this object.
  SupervisedChain(const Invocation& invocation, const Settings& settings, const Workflow& workflow,
                  std::optional<unsigned> turn = {});
  /// The device alone, for a command that adds chains of its own.
  SupervisedChain(const Invocation& invocation, const Settings& settings,
                  std::optional<unsigned> turn = {});
  SupervisedChain(const SupervisedChain&) = delete;
  SupervisedChain& operator=(const SupervisedChain&) = delete;
  ~SupervisedChain();

  /// Any thread may call these. Ctrl-C ends the wait with an error of the kind `cancelled`.
  Future<Results> submit(const Input& input, const SubmitOptions& options);
  Results get(const Future<Results>& results);
  Results run(const Input& input, const SubmitOptions& options = {}) {
    return get(submit(input, options));
  }

  /// It returns at Ctrl-C too, and throws the event's error.
  void wait(const Event& event);
  void prove();

  [[nodiscard]] Reconstruction& rec() const { return *rec_; }
  [[nodiscard]] Chain& chain() const { return *pipeline_->chains().back(); }

 private:
  Supervisor& supervisor_;
  std::unique_ptr<Reconstruction> rec_;
  std::unique_ptr<Pipeline> pipeline_;
};

}  // namespace gpureco::runner::detail
