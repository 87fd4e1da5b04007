// A step to add after the tracker. It reads the tracks while they are still on the device.
#pragma once

#include "Base/processor.hpp"
#include "vertex_kernels.hpp"

namespace vertex {

class VertexFinder : public gpureco::Processor {
 public:
  explicit VertexFinder(gpureco::Plan& plan)
      : tracks_(plan.input<Track>("tracks")),
        track_count_(plan.input<u32>("track_count")),
        histogram_(plan.scratch<Histogram>("z_histogram", 1)),
        vertex_(plan.output<Vertex>("vertex", 1)) {
    plan.load(kernels::module());
    plan.download(vertex_);
  }

  void enqueue(gpureco::Step& step) const override {
    // The host does not know the number of tracks yet, and need not: the groups share them out.
    constexpr std::size_t groups = 8;
    step.zero(histogram_);
    step.launch<kernels::histogram_z>(groups, tracks_, track_count_, histogram_);
    step.launch<kernels::find_peak>(1, histogram_, vertex_);
  }

 private:
  gpureco::Buffer<Track> tracks_;
  gpureco::Buffer<u32> track_count_;
  gpureco::Buffer<Histogram> histogram_;
  gpureco::Buffer<Vertex> vertex_;
};

}  // namespace vertex
