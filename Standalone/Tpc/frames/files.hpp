// The HDF5 files of time frames and their calibration. docs/frames.md describes them.
#pragma once

#include "Kernels/Tpc/frames.hpp"
#include "Standalone/Io/flat_file.hpp"

namespace gpureco::tpc::app {

constexpr std::string_view digits_ending = ".digits.h5";
constexpr std::string_view clusters_ending = ".clusters.h5";

/// What a frame's file says of it, beside its readout.
struct FrameExtent {
  double drift_length = 0;        ///< cm. 0 if it is not known.
  std::int64_t frame_length = 0;  ///< In bins. 0 if it is not known.
};

/// All readers take columns of any numeric type, and throw errors of the kind `input` that name
/// the file, the column and the row. With a detector, they refuse what it does not have.
Digits read_digits(const std::string& path, const Detector* detector,
                   const io::ReadLimits& limits = {.max_rows = max_digits_per_frame});
/// The times count from 0 unless the frame lies far from it, and are never rounded for that.
FrameClusters read_clusters(const std::string& path, const Detector* detector,
                            const io::ReadLimits& limits = {.max_rows = max_clusters_per_frame});
Calibration read_calibration(const std::string& path, const Detector& detector);
/// The same of a file that is open, or of arrays in memory.
Digits read_digits(const io::FlatFile& file, const Detector* detector);
FrameClusters read_clusters(const io::FlatFile& file, const Detector* detector);
Calibration read_calibration(const io::FlatFile& file, const Detector& detector);
FrameExtent read_extent(const io::FlatFile& file);
/// Whether the map has this Bz at the origin, but for rounding.
bool is_same_field(double bz, const FieldMap& field);

/// Each file appears whole or not at all, and equal data give equal bytes.
void write_digits(const std::string& path, const Digits& digits, const FrameExtent& extent);
/// The times count from 0, and are f64 if a float cannot hold one of them.
void write_clusters(const std::string& path, const FrameClusters& clusters,
                    const FrameExtent& extent, const io::Attributes& more = {});
/// The same for a run's clusters, which can be found again. It replaces no other file of clusters.
/// A correction or field map is not applied to clusters, so the file notes if the run had one.
void write_found_clusters(const std::string& path, const FrameClusters& clusters,
                          const FrameExtent& extent, bool had_maps);
bool needs_calibration(const io::FlatFile& file);
void write_calibration(const std::string& path, const Calibration& calibration,
                       const Detector& detector);

/// The columns of an event's tracks, with time, time_min, time_max (f64, from 0) and dedx.
io::Table track_table(const ReconstructedFrame& frame);
io::TableFormat frame_track_format();

/// A frame's file, and its name without the folder and the ending.
struct FrameFile {
  std::string name;
  std::string path;
};

/// The files among `paths`, and those in its folders that have this ending, in natural order.
/// Throws an error of the kind `input` for a folder without any, and for a name that comes twice.
std::vector<FrameFile> frame_files(const io::Texts& paths, std::string_view ending);

}  // namespace gpureco::tpc::app
