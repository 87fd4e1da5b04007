// What Results refers to.
#pragma once

#include <memory>
#include <string>
#include <vector>

#include "Base/detail/chain/chain_plan.hpp"

namespace gpureco::detail {

/// The used range of a buffer, on the host.
struct Download {
  std::shared_ptr<const BufferState> buffer;
  ElementType type;
  HostBytes bytes{};
  std::string step{};  ///< For `keep_steps`: after which it was taken. Empty for a result.
};

struct EventOutput {
  std::vector<Download> downloads;  ///< Those of steps are in the order of the steps.
  std::string backend;
  unsigned reruns = 0;
  bool has_steps = false;

  void reset() { downloads.clear(); }
};

}  // namespace gpureco::detail
