#include "Standalone/Tpc/frames/folders.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <boost/algorithm/string/predicate.hpp>
#include <filesystem>
#include <map>
#include <set>

#include "Standalone/Io/detail/events/file_names.hpp"
#include "Standalone/Io/detail/text/cells.hpp"

namespace gpureco::tpc::app {
namespace {

namespace fs = std::filesystem;

bool is_folder(const fs::path& path) {
  std::error_code ignored;
  return fs::is_directory(path, ignored);
}

/// Without the ending, if it has that; ".hdf5" stands for ".h5".
std::optional<std::string> stem_of(const std::string& path, std::string_view ending) {
  fs::path file = fs::path(path).filename();
  if (io::detail::is_hdf5_name(path)) file.replace_extension(".h5");
  const std::string name = file.string();
  if (name.size() <= ending.size() || !boost::iends_with(name, ending)) return {};
  return name.substr(0, name.size() - ending.size());
}

/// In the folder itself, or else in its subfolder "digits" for the ending ".digits.h5".
io::Texts files_with(std::string_view ending, const std::string& folder) try {
  const fs::path subfolder = fs::path(folder) / ending.substr(1, ending.find('.', 1) - 1);
  for (const fs::path& place : {fs::path(folder), subfolder}) {
    io::Texts files = is_folder(place) ? io::detail::files_in(place) : io::Texts();
    std::erase_if(files, [&](const std::string& file) {
      return stem_of(file, ending).value_or(".").starts_with('.');
    });
    if (!files.empty()) return files;
  }
  return {};
} catch (const fs::filesystem_error& error) {
  throw Error(ErrorKind::input,
              fmt::format("{}: cannot list it: {}", folder, error.code().message()));
}

}  // namespace

std::string generated_path(const std::string& folder, const std::string& name,
                           const std::string& kind) {
  return fs::path(folder) / kind / fmt::format("{}.{}.h5", name, kind);
}

bool has_frames_of(const std::string& kind, const std::string& path) try {
  const std::string ending = "." + kind + ".h5";
  const io::Texts files = is_folder(path) ? files_with(ending, path) : io::Texts{path};
  if (files.empty() || !io::detail::is_hdf5_name(files[0])) return false;
  std::error_code ignored;
  const bool can_be_read = fs::is_regular_file(files[0], ignored);
  // A file of triggered events may have any name.
  if (can_be_read && io::detail::has_event_layout(files[0])) return false;
  if (stem_of(files[0], ending)) return true;
  return can_be_read && io::FlatFile(path).has(kind == "digits" ? "adc" : "q_total");
} catch (const Error&) {
  return false;  // Whoever reads it will say so.
}

io::Texts passed_over(const std::string& folder, const std::vector<FrameFile>& frames) {
  std::set<std::string> names;
  for (const FrameFile& frame : frames) names.insert(frame.name);
  io::Texts files = is_folder(folder) ? io::detail::files_in(folder) : io::Texts();
  std::erase_if(files, [&](const std::string& file) {
    const auto [stem, kind] = io::detail::classify(file, {.input = {}, .output = {"tracks", {}}});
    const bool is_data = kind == io::detail::FileKind::table || kind == io::detail::FileKind::hdf5;
    return !is_data || boost::icontains(stem, "calibration") ||
           names.contains(stem.substr(0, stem.rfind('.')));
  });
  return files;
}

std::optional<std::string> file_near(const std::string& frame_file, const std::string& path) {
  const fs::path folder = fs::path(frame_file).parent_path();
  for (const fs::path& file : {folder / path, folder / ".." / path}) {
    if (std::error_code ignored; fs::exists(file, ignored)) return file.lexically_normal();
  }
  return {};
}

std::vector<FrameFile> frame_files(const io::Texts& paths, std::string_view ending) {
  std::vector<FrameFile> frames;
  std::map<std::string, std::string> taken;
  for (const std::string& path : paths) {
    const io::Texts files = is_folder(path) ? files_with(ending, path) : io::Texts{path};
    if (files.empty())
      throw Error(ErrorKind::input, fmt::format("{}: the folder holds no NAME{}", path, ending));
    for (const std::string& file : files) {
      const std::string name =
          io::detail::as_file_name(stem_of(file, ending).value_or(fs::path(file).stem()));
      if (const auto [other, is_new] = taken.emplace(name, file); !is_new) {
        throw Error(ErrorKind::input, fmt::format("{} and {} are both the frame {}; rename one",
                                                  other->second, file, name));
      }
      frames.push_back({name, file});
    }
  }
  return frames;
}

}  // namespace gpureco::tpc::app
