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
  SupervisedChain(const SupervisedChain&) = delete;
  SupervisedChain& operator=(const SupervisedChain&) = delete;
  ~SupervisedChain();

  /// Any thread may call these. Ctrl-C ends the wait with an error of the kind `cancelled`.
  Future<Results> submit(const Input& input, const SubmitOptions& options);
  Results get(const Future<Results>& results);
  Results run(const Input& input, const SubmitOptions& options = {}) {
    return get(submit(input, options));
  }

  [[nodiscard]] Reconstruction& rec() const { return *rec_; }
  [[nodiscard]] Chain& chain() const { return *chain_; }

 private:
  void wait(const Event& event);

  Supervisor& supervisor_;
  const Workflow& workflow_;
  std::unique_ptr<Reconstruction> rec_;
  Chain* chain_ = nullptr;
};

}  // namespace gpureco::runner::detail
