// Holds a chain's results on a device against those of the host's backend.
#pragma once

#include "Base/detail/chain/scheduler.hpp"

namespace gpureco::detail {

/// Proves the binding's device for the chain, unless that has been done. See `prove`.
void prove_chain(const std::shared_ptr<Scheduler>& scheduler, const SharedBinding& binding,
                 Executor& executor);
/// The same on this thread, for every device that its events go to.
void prove_on_each_device(const std::shared_ptr<Scheduler>& scheduler);

/// Runs those of a job's events whose turn it is on the host too. A difference fails the device.
void cross_check(const Job& job);

}  // namespace gpureco::detail
