#include "benchmarks/first_result.hpp"

#include <spawn.h>
#include <sys/wait.h>
#include <unistd.h>

#include <cmath>
#include <cstdlib>
#include <numbers>

#include "Base/reconstruction.hpp"
#include "Kernels/Tpc/tracking.hpp"

namespace gpureco::benchmarks {
namespace {

bool child_finds_the_track(const Settings& settings) {
  std::vector<std::string> words{"/proc/self/exe", std::string(first_result_flag)};
  for (const auto& [key, entry] : settings.entries()) words.push_back(key + "=" + entry.value);
  std::vector<char*> arguments(words.size() + 1);
  std::ranges::transform(words, arguments.begin(), [](std::string& word) { return word.data(); });
  pid_t child = 0;
  int status = 0;
  return posix_spawn(&child, arguments[0], nullptr, nullptr, arguments.data(), environ) == 0 &&
         waitpid(child, &status, 0) == child && status == 0;
}

}  // namespace

void track_one_particle(const Settings& settings) {
  Reconstruction rec(settings);
  const tpc::Detector detector = tpc::detector("alice-run3");
  auto& tracking = rec.add_chain<tpc::Tracking>(detector);
  const float angle = detector.first_sector_angle * std::numbers::pi_v<float> / 180;
  std::vector<tpc::Cluster> clusters;
  for (u16 row = 0; const auto& pad_row : detector.rows) {
    const float x = pad_row.x;
    clusters.push_back({x * std::cos(angle), x * std::sin(angle), x / 2, 0, row++});
  }
  std::_Exit(tracking.submit(clusters).get().size() == 1 ? 0 : 1);
}

void first_result(benchmark::State& state, const Settings* settings) {
  bool has_found = child_finds_the_track(*settings);
  for ([[maybe_unused]] auto round : state) has_found &= child_finds_the_track(*settings);
  if (!has_found) state.SkipWithError("the track was not found");
}

}  // namespace gpureco::benchmarks
