// Where the files of time frames lie. `generate` writes FOLDER/digits/NAME.digits.h5, the same for
// clusters and truth, and FOLDER/calibration.h5.
#pragma once

#include <optional>
#include <string>
#include <vector>

namespace gpureco::tpc::app {

constexpr const char* calibration_file = "calibration.h5";

/// `kind` is "digits", "clusters" or "truth".
std::string generated_path(const std::string& folder, const std::string& name,
                           const std::string& kind);

/// Whether the file is a frame of "digits" or "clusters", or the folder has such files.
bool has_frames_of(const std::string& kind, const std::string& path);

/// The file of that path in the frame's folder or the one above, if there is one.
std::optional<std::string> file_near(const std::string& frame_file, const std::string& path);

}  // namespace gpureco::tpc::app
