// The controls of the stand-in for NVIDIA's driver: a libcuda.so.1 with scripted cards and faults,
// which runs kernels by interpreting their PTX. A program that plays no script finds one sound
// card.
//
// It takes every freedom that NVIDIA documents: work runs late, on a thread for each stream; a
// transfer of pageable memory waits for its stream; freeing and unloading wait for the whole
// context; a kernel's fault ends all work on its card for good. A call that breaks a rule aborts
// the program.
#pragma once

#include <cuda.h>

#include <cstddef>
#include <map>
#include <string>
#include <vector>

namespace gpureco::test::nvidia {

struct Card {
  std::string name = "Stand-in GPU";
  int compute_units = 8;
  int capability = 90;
  int compute_mode = CU_COMPUTEMODE_DEFAULT;
  int max_group_size = 256;
  std::size_t memory_bytes = std::size_t{4} << 30U;
  std::size_t free_bytes = memory_bytes;
  bool is_taken = false;  ///< By another process, so that no context can be made.
};

struct Script {
  std::vector<Card> cards = {Card{}};
  int driver_version = CUDA_VERSION;  ///< It refuses PTX of a later version.
  CUresult init_result = CUDA_SUCCESS;
  bool pins = true;
  bool holds_kernels = false;  ///< Until `release_kernels`.
  std::string failing_function = "";
  long failing_call = 0;  ///< Of that function, counted from 1.
  bool failure_is_sticky = false;
};

struct Record {
  std::map<std::string, long> calls;
  long live_contexts = 0;
  long leaked_handles = 0;  ///< That were alive when their context was destroyed.
  long pageable_transfers = 0;
  long held_kernels = 0;
};

/// Starts the script and the record afresh, as in a new process.
void play(const Script& script);
Record record();
void release_kernels();
/// On the calling thread.
std::size_t current_contexts();

}  // namespace gpureco::test::nvidia
