// Where the files of time frames lie. `generate` writes FOLDER/digits/NAME.digits.h5, the same for
// clusters and truth, and FOLDER/calibration.h5.
#pragma once

#include "Standalone/Tpc/frames/files.hpp"

namespace gpureco::tpc::app {

constexpr const char* calibration_file = "calibration.h5";

/// `kind` is "digits", "clusters" or "truth".
std::string generated_path(const std::string& folder, const std::string& name,
                           const std::string& kind);

/// Whether the file is a frame of "digits" or "clusters", or the folder has such files.
bool has_frames_of(const std::string& kind, const std::string& path);

/// The folder's files that may hold events or frames, and that belong to none of these.
io::Texts passed_over(const std::string& folder, const std::vector<FrameFile>& frames);

/// The file of that path in the frame's folder or the one above, if there is one.
std::optional<std::string> file_near(const std::string& frame_file, const std::string& path);

}  // namespace gpureco::tpc::app
