// From the start of a process to its first tracks.
#pragma once

#include <benchmark/benchmark.h>

#include "Base/settings.hpp"

namespace gpureco::benchmarks {

/// The first argument of a process that is to call `track_one_particle`. Settings follow.
constexpr std::string_view first_result_flag = "--first-result";

/// Ends the process as soon as the track is there.
[[noreturn]] void track_one_particle(const Settings& settings);

/// Times such processes, after one that fills the cache of programs.
void first_result(benchmark::State& state, const Settings* settings);

}  // namespace gpureco::benchmarks
