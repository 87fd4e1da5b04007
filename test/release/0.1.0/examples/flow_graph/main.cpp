// The tracker as a node of a oneTBB flow graph. No worker of TBB ever waits for it: an async_node
// submits an event, and a completion callback hands the result back to the graph.
#include <oneapi/tbb/flow_graph.h>

#include <cmath>
#include <cstdio>
#include <numbers>
#include <optional>
#include <vector>

#include "Base/reconstruction.hpp"
#include "Kernels/Tpc/tracking.hpp"

namespace {

namespace flow = tbb::flow;
namespace tpc = gpureco::tpc;

using Clusters = gpureco::HostBuffer<const tpc::Cluster>;
using Finished = std::optional<gpureco::Future<tpc::Tracks>>;  // A message needs a default value.
using TrackerNode = flow::async_node<Clusters, Finished>;

constexpr unsigned events = 12;
constexpr unsigned in_flight = 3;

/// Stands in for the experiment's reader: a straight track along the axis of the first sectors.
Clusters read_event(const tpc::Detector& detector, gpureco::u16 tracks) {
  std::vector<tpc::Cluster> clusters;
  for (gpureco::u16 sector = 0; sector < tracks; ++sector) {
    const float degrees = detector.first_sector_angle + 360.0F * sector / detector.sectors;
    const float angle = degrees * std::numbers::pi_v<float> / 180;
    for (gpureco::u16 row = 0; const auto& pad_row : detector.rows) {
      const float x = pad_row.x;
      clusters.push_back({x * std::cos(angle), x * std::sin(angle), 0.3F * x, sector, row++});
    }
  }
  return Clusters(std::move(clusters));
}

void submit(tpc::Tracking& tracking, const Clusters& clusters, TrackerNode::gateway_type& gateway) {
  const auto future = tracking.submit(clusters);
  gateway.reserve_wait();
  future.event().on_end([future, &gateway](const gpureco::Event&) {
    gateway.try_put(future);
    gateway.release_wait();
  });
}

}  // namespace

int main(int argc, char** argv) {
  auto settings = argc > 1 ? gpureco::Settings::from_file(argv[1]) : gpureco::Settings();
  gpureco::Reconstruction rec(settings.set("in_flight", std::to_string(in_flight)));
  const tpc::Detector detector = tpc::detector("alice-run3");
  auto& tracking = rec.add_chain<tpc::Tracking>(detector);

  flow::graph graph;
  gpureco::u16 read = 0;
  flow::input_node<Clusters> reader(graph, [&](tbb::flow_control& control) {
    if (read == events) control.stop();
    return read == events ? Clusters() : read_event(detector, ++read);
  });
  // `submit` blocks when the chain is full, so the graph admits no more than fit.
  flow::limiter_node<Clusters> limiter(graph, in_flight);
  TrackerNode tracker(graph, flow::unlimited, [&](const Clusters& clusters, auto& gateway) {
    submit(tracking, clusters, gateway);
  });
  std::size_t tracks = 0;
  flow::function_node<Finished> writer(graph, flow::serial, [&](const Finished& finished) {
    tracks += finished->get().size();  // It is ready. If the event failed, this throws.
    return flow::continue_msg();
  });

  flow::make_edge(reader, limiter);
  flow::make_edge(limiter, tracker);
  flow::make_edge(tracker, writer);
  flow::make_edge(writer, limiter.decrementer());
  reader.activate();
  graph.wait_for_all();

  std::printf("%zu tracks in %u events\n", tracks, events);
  return tracks == events * (events + 1) / 2 ? 0 : 1;
}
