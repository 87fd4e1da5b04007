// Finds the z of simulated collisions, and fails if one is off.
//
//     vertex_finder [SETTINGS.ini]
#include <cmath>
#include <cstdio>

#include "Base/reconstruction.hpp"
#include "Kernels/Tpc/tracking.hpp"
#include "toy_collision.hpp"
#include "vertex_finder.hpp"

int main(int argc, char** argv) try {
  namespace tpc = gpureco::tpc;
  constexpr unsigned particles = 200;
  constexpr float tolerance = 0.05F;  // cm

  gpureco::Reconstruction rec(argc > 1 ? gpureco::Settings::from_file(argv[1])
                                       : gpureco::Settings());
  const tpc::Detector detector = tpc::detector("alice-run3");
  auto& tracking = rec.add_chain<tpc::Tracking>(detector);
  tracking.add<vertex::VertexFinder>("vertex");
  std::fprintf(stderr, "%s\n", rec.device_choice().c_str());

  bool all_found = true;
  for (const float true_z : {-11.3F, 0.0F, 4.56F}) {
    const auto tracks = tracking.submit(vertex::toy_collision(detector, true_z, particles)).get();
    const vertex::Vertex found = tracks.results().get<vertex::Vertex>("vertex")[0];
    std::printf("z = %.7f cm from %u tracks; true %.2f cm\n", found.z, found.tracks, true_z);
    all_found &= found.tracks > particles / 2 && std::abs(found.z - true_z) < tolerance;
  }
  return all_found ? 0 : 1;
} catch (const gpureco::Error& error) {
  std::fprintf(stderr, "%s\n", error.what());
  return 2;
}
