// From Python's columns to what a chain takes, with the checks that files get.
#pragma once

#include "Standalone/Tpc/frames/frame_input.hpp"
#include "python/native/arrays.hpp"
#include "python/native/setup.hpp"

namespace gpureco::python {

/// Turns the input's table into `prepared`. It needs no GIL.
void prepare_table(const Setup& setup, runner::Input& input);

/// For the readers of frames, with the settings' limits. It must end with the GIL held.
io::FlatFile frame_file_of(const py::dict& columns, const io::Attributes& attributes,
                           const std::string& name, const Setup& setup);

/// A copy of its digits or clusters, which needs no GIL. Without a detector, any pad passes.
tpc::app::FrameInput frame_in(const io::FlatFile& file, const tpc::Detector* detector);

/// Without a copy. As in a file, times count from 0.
py::dict columns_of(const tpc::FrameClusters& clusters);

/// Adds those of the readout.
io::Attributes with_readout(io::Attributes attributes, const tpc::Readout& readout);

/// Gives a frame's truth, or null.
struct TruthSource {
  decltype(tpc::app::FrameInput::truth) read = [] { return nullptr; };
};

}  // namespace gpureco::python
