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
  std::shared_ptr<const Parameters> parameters;
  std::string backend;
  std::string device_id;
  std::string rejected_by;
  std::string rejection;
  unsigned reruns = 0;
  std::size_t batch_size = 1;
  bool has_steps = false;

  /// Keeps the room of its members.
  void reset() {
    downloads.clear();
    parameters.reset();
    rejected_by.clear();
    rejection.clear();
    reruns = 0;
  }
};

}  // namespace gpureco::detail
