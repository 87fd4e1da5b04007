#include "Standalone/Runner/detail/ranks/launch.hpp"

#include <fmt/core.h>
#include <sched.h>
#include <unistd.h>

#include <charconv>
#include <cstdlib>

#include "Base/base_settings.hpp"

namespace gpureco::runner::detail {

int launched_ranks(const Settings& settings) {
  if (!settings.flag(option::mpi)) return 1;
  // Not SLURM_NTASKS, which a batch script has too.
  for (const std::string_view name : {"OMPI_COMM_WORLD_SIZE", "PMI_SIZE", "SLURM_STEP_NUM_TASKS"}) {
    const char* const value = std::getenv(name.data());
    int ranks = 1;
    if (value == nullptr) continue;
    std::from_chars(value, value + std::string_view(value).size(), ranks);
    // Without a process manager to ask, MPI_Init would end the process.
    if (ranks > 1 && name.starts_with("SLURM") && std::getenv("PMIX_RANK") == nullptr) {
      refuse_unjoined(ranks);
    }
    return ranks;
  }
  return 1;
}

void refuse_unjoined(int ranks) {
  throw Error(ErrorKind::usage,
              fmt::format("{} processes were started, but not so that MPI can join them. Try srun "
                          "--mpi=pmix or mpirun; --set run.mpi=off lets each run by itself",
                          ranks));
}

std::optional<unsigned> turn_of(const Place& place) {
  if (place.ranks_on_node == 1) return std::nullopt;
  return static_cast<unsigned>(place.rank_on_node);
}

unsigned threads_for(const Place& place, unsigned node_cores, unsigned own_cores) {
  return std::max(std::min(node_cores / static_cast<unsigned>(place.ranks_on_node), own_cores), 1U);
}

Settings settings_for_rank(const Place& place, Settings settings) {
  if (place.rank != settings.integer(option::faulty_rank))
    settings.set(setting::inject_fault.key, "none");
  if (place.ranks_on_node == 1) return settings;
  const std::string origin = fmt::format("rank {}", place.rank);
  if (settings.integer(setting::threads) == 0) {
    const auto node_cores = static_cast<unsigned>(::sysconf(_SC_NPROCESSORS_ONLN));
    cpu_set_t own;
    const bool is_known = ::sched_getaffinity(0, sizeof own, &own) == 0;
    const unsigned own_cores = is_known ? static_cast<unsigned>(CPU_COUNT(&own)) : node_cores;
    settings.set(setting::threads.key, std::to_string(threads_for(place, node_cores, own_cores)),
                 origin);
  }
  return settings;
}

Logger logger_for_rank(const Place& place, const Logger& log) {
  return {LogLevel::debug, [log, rank = place.rank](LogLevel level, std::string_view text) {
            if (level == LogLevel::info && rank != 0) return;
            log.write(level, fmt::format("rank {}: {}", rank, text));
          }};
}

}  // namespace gpureco::runner::detail
