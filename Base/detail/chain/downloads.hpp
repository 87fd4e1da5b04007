// From the buffers of a batch that has run to the results of its events.
#pragma once

#include <vector>

#include "Base/detail/chain/accumulators.hpp"
#include "Base/detail/chain/event_layout.hpp"

namespace gpureco::detail {

/// A download whose used length may not be known yet.
struct PendingDownload {
  Download download;
  Place place{};  ///< Of no region if a rejection left the buffer unfinished.
  HostBytes
      counter{};  ///< The length, after the events' starts if it has them. Empty if the host knows.
};

/// What a job needs while it runs, and the next can use again.
struct Workspace {
  std::vector<Submission*> events;
  std::vector<u32> learnt_capacities;
  std::vector<Accumulators::Part> sums;

  // Of one attempt.
  std::vector<u32> least_capacities;
  EventLayout layout;
  CommandList commands;
  std::vector<PendingDownload> downloads;
  std::vector<HostBytes> reads;  ///< What steps have asked for.

  void begin_attempt() {
    commands.clear();
    downloads.clear();
    reads.clear();
  }
  void reset() {
    begin_attempt();
    events.clear();
    sums.clear();
  }
};

/// Once an attempt has ended well: cuts the downloads to their used lengths, and fetches those
/// that were left until the lengths were known.
void complete_downloads(Workspace& workspace, HostPool& host, Executor& executor);

/// Then gives each event's outcome its part of them, and the workspace the accumulators.
void divide_downloads(const ChainPlan& plan, Workspace& workspace, Batch batch);

}  // namespace gpureco::detail
