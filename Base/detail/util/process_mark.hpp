// What belongs to the whole process: its place in a line of forks, and what it never frees.
#pragma once

#include <memory>

#include "Base/error.hpp"

namespace gpureco::detail {

/// Remembers the process that made it. A child has its parent's objects without their threads, and
/// with any mutex that one of those held. So it may neither use nor destroy them.
class ProcessMark {
 public:
  ProcessMark();
  /// Costs no system call.
  [[nodiscard]] bool is_inherited() const;
  void throw_if_inherited() const;

 private:
  unsigned generation_;
};

Error inherited_error();

/// Keeps an object until the process ends, where leak checkers can still reach it.
void leak(std::shared_ptr<const void> object);

}  // namespace gpureco::detail
