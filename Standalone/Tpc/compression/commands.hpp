// The commands `compress` and `decompress`. docs/compression.md describes them.
#pragma once

#include "Standalone/Io/flat_file.hpp"
#include "Standalone/Runner/command.hpp"

namespace gpureco::tpc::app {

/// Throws if a value would be rounded, and warns of what is lost. Gives the attributes to keep.
io::Attributes check_for_compression(const io::FlatFile& file, const Logger& log);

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
