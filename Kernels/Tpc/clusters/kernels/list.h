// Puts the tiles' clusters one after the other.
#ifndef GPURECO_KERNELS_TPC_CLUSTERS_KERNELS_LIST_H
#define GPURECO_KERNELS_TPC_CLUSTERS_KERNELS_LIST_H

#include "Base/kernel/group.h"
#include "Kernels/Tpc/clusters/kernels/ballot.h"
#include "Kernels/Tpc/clusters/kernels/digits.h"

typedef struct ListScratch {
  GroupScratch sum;
  Ballot ballot;
} ListScratch;

/// Exact, because a frame's times in steps fit a float.
GR_FN float position_of(u32 peak, int reach, u32 steps_from_corner) {
  const int steps = ((int)peak - reach) * steps_of_position + (int)steps_from_corner;
  return (float)steps * (1.0F / (float)steps_of_position);
}

GR_FN ClusterRecord record_of(const DigitColumns* digits, GR_GLOBAL const ShapeBlock* block,
                              u32 lane) {
  const u32 i = (u32)block->digit[lane], centre = (u32)block->centre[lane];
  const int sigmas = block->sigmas[lane], charges = block->charges[lane];
  const ClusterRecord record = {
      position_of(digits->pad[i], pad_reach, centre & 0xffff),
      position_of(digits->time[i] - digits->part.time_origin, time_reach, centre >> 16),
      (u16)(charges >> 16),
      (u16)charges,
      digits->sector[i],
      digits->row[i],
      (u8)sigmas,
      (u8)(sigmas >> 16)};
  return record;
}

GR_FN void list_clusters(Work work, GR_LOCAL ListScratch* scratch, DigitColumns digits,
                         Capacity room, GR_GLOBAL const ShapeBlock* shapes,
                         GR_GLOBAL const TileCounts* counts, GR_GLOBAL ClusterRecord* records,
                         GR_GLOBAL Outcome* outcome) {
  if (work.group >= work.items) return;
  u32 before = 0;
  GR_FOR_THREADS (tile, work, 0, work.group) before += counts[tile].clusters;
  u32 length = group_sum(work, &scratch->sum, before);

  const u32 peaks = counts[work.group].peaks;
  for (u32 first = 0; first < peaks; first += work.threads) {
    const u32 i = first + work.thread;
    GR_GLOBAL const ShapeBlock* block = shapes + work.group * room.size + i / block_peaks;
    const bool is_kept = i < peaks && block->charges[i % block_peaks] != 0;
    const u32 place = place_in_list(work, &scratch->ballot, is_kept, &length);
    if (is_kept) records[place] = record_of(&digits, block, i % block_peaks);
  }
  if (work.thread == 0 && work.group + 1 == work.items) outcome->clusters = length;
}

#endif
