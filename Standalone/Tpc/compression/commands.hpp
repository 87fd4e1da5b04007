// The commands `compress` and `decompress`. docs/compression.md describes them.
#pragma once

#include "Standalone/Runner/command.hpp"

namespace gpureco::tpc::app {

bool compress_frames(runner::Session& session);
bool decompress_frames(runner::Session& session);

constexpr runner::OwnCommand compress_command{
    "compress",
    "PATH...",
    "Pack the clusters of time frames into NAME.ctf, without loss",
    "output,calibration,detector,backend,threads,quiet",
    "frames/ --calibration frames/calibration.h5 --output packed/",
    compress_frames};

constexpr runner::OwnCommand decompress_command{
    "decompress",
    "PATH...",
    "Restore NAME.clusters.h5 from NAME.ctf",
    "output,calibration,detector,backend,threads,quiet",
    "packed/ --calibration frames/calibration.h5 --output restored/",
    decompress_frames};

}  // namespace gpureco::tpc::app
