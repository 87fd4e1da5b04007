// From clusters in memory to tracks.
#include <cmath>
#include <cstdio>
#include <vector>

#include "Base/reconstruction.hpp"
#include "Kernels/Tpc/tracking.hpp"

int main(int argc, char** argv) {
  namespace tpc = gpureco::tpc;
  gpureco::Reconstruction rec(argc > 1 ? gpureco::Settings::from_file(argv[1])
                                       : gpureco::Settings());
  const tpc::Detector detector = tpc::detector("alice-run3");
  auto& tracking = rec.add_chain<tpc::Tracking>(detector);

  // One particle, bent by the field, in sector 0. That sector's axis lies at 10 degrees.
  const float cos_axis = 0.98481F, sin_axis = 0.17365F;
  std::vector<tpc::Cluster> clusters;
  for (gpureco::u16 row = 0; const auto& pad_row : detector.rows) {
    const float x = pad_row.x, y = 0.0004F * x * x, z = 0.3F * x;
    clusters.push_back({x * cos_axis - y * sin_axis, x * sin_axis + y * cos_axis, z, 0, row++});
  }

  const tpc::Tracks tracks = tracking.submit(clusters).get();
  for (const tpc::Track& track : tracks) {
    std::printf("pT %.1f GeV/c, %u clusters\n", std::hypot(track.px, track.py),
                track.cluster_count);
  }
  return tracks.size() == 1 ? 0 : 1;
}
