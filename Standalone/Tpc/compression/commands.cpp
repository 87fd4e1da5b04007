#include "Standalone/Tpc/compression/commands.hpp"

#include <fmt/format.h>

#include <cmath>
#include <filesystem>
#include <fstream>

#include "Kernels/Tpc/compression.hpp"
#include "Kernels/Tpc/frames/slicing.hpp"
#include "Standalone/Io/detail/bytes/output_file.hpp"
#include "Standalone/Tpc/apparatus.hpp"
#include "Standalone/Tpc/frames/files.hpp"
#include "Standalone/Tpc/settings.hpp"

namespace gpureco::tpc::app {
namespace {

constexpr std::string_view packed_ending = ".ctf";

/// The files of one command, each with its output.
class Conversions {
 public:
  Conversions(runner::Session& session, std::string_view from, std::string_view to)
      : session_(session), inputs_(frame_files(session.paths(), from)) {
    if (inputs_.empty())
      throw Error(ErrorKind::usage, fmt::format("give the files NAME{}, or their folder", from));
    const std::filesystem::path folder = session.output("a folder");
    if (folder.extension() == packed_ending || folder.extension() == ".h5" || folder == "-") {
      throw Error(ErrorKind::usage, fmt::format("--output {} must be a folder, which gets NAME{}",
                                                folder.string(), to));
    }
    io::Texts paths;
    for (const FrameFile& input : inputs_) {
      paths.push_back(input.path);
      outputs_.push_back(folder / (input.name + std::string(to)));
    }
    session.prepare_outputs(outputs_, paths);
  }

  /// Calls convert(input, output), which returns a line to print. A bad file is named, and the
  /// others go on. Returns whether all were done.
  bool run(const auto& convert) const {
    std::size_t done = 0;
    for (std::size_t i = 0; i < inputs_.size() && !session_.interruption().stop_requested(); ++i) {
      try {
        session_.print(fmt::format("{}: {}\n", outputs_[i], convert(inputs_[i].path, outputs_[i])));
        ++done;
      } catch (const std::exception& error) {
        const std::string place = inputs_[i].path + ": ";
        const std::string text = error.what();
        session_.log().error(text.starts_with(place) ? text : place + text);
      }
    }
    return done == inputs_.size();
  }

 private:
  runner::Session& session_;
  std::vector<FrameFile> inputs_;
  io::Texts outputs_;
};

io::ReadLimits limits_of(const Settings& settings) {
  return {static_cast<std::size_t>(settings.integer(option::max_frame_clusters)),
          std::string(option::max_frame_clusters.key)};
}

/// The reader makes floats of any column, which could round a double to a whole step.
void check_steps(const io::FlatFile& file) {
  for (const auto& [name, steps] : {std::pair("pad", position_steps),
                                    {"time", position_steps},
                                    {"sigma_pad", sigma_steps},
                                    {"sigma_time", sigma_steps}}) {
    const auto check = [&, name = name, steps = steps](std::size_t id,
                                                       std::span<const double> all) {
      for (const double value : all) {
        if (value * steps != std::floor(value * steps)) {
          file.fail(
              fmt::format("cluster {} has {} = {}, which is no multiple of 1/{}; compression "
                          "would have to round it",
                          id, name, value, steps));
        }
        ++id;
      }
    };
    file.read_pieces({.name = name, .type = io::Type::f64}, check);
  }
}

/// The readout has its own place in both files.
FrameAttributes without_readout(FrameAttributes attributes) {
  attributes.erase("time_bin");
  attributes.erase("drift_velocity");
  return attributes;
}

/// Warns of what else the file has.
FrameAttributes attributes_to_keep(const io::FlatFile& file, const Logger& log) {
  io::Texts columns;
  detail::for_each_cluster_column([&](const char* name, auto) { columns.emplace_back(name); });
  io::Texts left_out = file.arrays_beside(columns);
  FrameAttributes attributes = without_readout(file.attributes(left_out));
  if (left_out.empty()) return attributes;
  log.warning(
      fmt::format("{}: a .ctf file keeps the clusters' eight columns, and attributes that "
                  "are one number or text. It will not have: {}",
                  file.path(), fmt::join(left_out, ", ")));
  return attributes;
}

std::vector<std::span<const u32>> ids_by_track(const Tracks& tracks) {
  std::vector<std::span<const u32>> ids;
  ids.reserve(tracks.size());
  for (const Track& track : tracks) ids.push_back(tracks.cluster_ids(track));
  return ids;
}

std::vector<std::byte> read_packed(const std::string& path, const io::ReadLimits& limits) {
  // No cluster takes so much, and no frame's tables and attributes.
  const std::size_t largest = 40 * limits.max_rows + (std::size_t{1} << 26);
  std::error_code problem;
  const std::size_t size = std::filesystem::file_size(path, problem);
  if (problem) throw std::system_error(problem, "cannot read it");
  if (size > largest) {
    throw Error(ErrorKind::input, fmt::format("its {} bytes are too many for {} = {}", size,
                                              limits.key, limits.max_rows));
  }
  std::vector<std::byte> bytes(size);
  std::ifstream file(path, std::ios::binary);
  if (file.read(reinterpret_cast<char*>(bytes.data()), std::ssize(bytes))) return bytes;
  throw std::system_error(errno, std::generic_category(), "cannot read it");
}

bool are_equal(const FrameClusters& a, const FrameClusters& b) {
  bool equal = a.readout == b.readout && a.time_origin == b.time_origin;
  detail::for_each_cluster_column(
      [&](const char*, auto column) { equal = equal && std::ranges::equal(a.*column, b.*column); });
  return equal;
}

/// Either file may be the only copy of a frame, so none is replaced. One that is the same stays.
bool is_there_already(const std::string& output, const auto& is_the_same) {
  if (!std::filesystem::is_regular_file(output)) return false;
  try {
    if (is_the_same()) return true;
  } catch (const Error& error) {
    if (error.kind() != ErrorKind::input) throw;
  }
  throw Error(ErrorKind::usage, fmt::format("will not overwrite {}, which holds something else. "
                                            "Give another folder, or remove the file first",
                                            output));
}

}  // namespace

io::Attributes check_for_compression(const io::FlatFile& file, const Logger& log) {
  check_steps(file);
  return attributes_to_keep(file, log);
}

bool compress_frames(runner::Session& session) {
  const Apparatus apparatus(session.settings());
  const io::ReadLimits limits = limits_of(session.settings());
  const Conversions conversions(session, clusters_ending, packed_ending);
  const Compression compression(session.device(), *apparatus.detector, apparatus.calibration);
  Frames tracker(session.device(), *apparatus.detector);
  tracker.calibrate(apparatus.calibration);
  tracker.change("frames.dedx", "false");

  const auto pack = [&](const std::string& input) {
    const FrameClusters clusters = read_clusters(input, apparatus.detector.get(), limits);
    const io::FlatFile file(input, limits);
    const FrameAttributes attributes = check_for_compression(file, session.log());
    const Future<ReconstructedFrame> tracking = tracker.submit(clusters);
    session.wait(tracking.event());
    const ReconstructedFrame frame = tracking.get();
    return compression.compress(clusters, ids_by_track(frame), attributes, session.interruption());
  };
  return conversions.run([&](const std::string& input, const std::string& output) {
    const std::vector<std::byte> bytes = pack(input);
    // The original may be deleted after this, so no file is written that has not been decoded.
    const std::size_t count =
        compression.decompress(bytes, limits.max_rows, session.interruption()).clusters.size();
    if (!is_there_already(output, [&] { return read_packed(output, limits) == bytes; }))
      io::detail::write_file(output, {reinterpret_cast<const char*>(bytes.data()), bytes.size()});
    std::string sizes = fmt::format("{} clusters in {} bytes", count, bytes.size());
    if (count == 0) return sizes;
    return fmt::format("{}, {:.3f} a cluster", sizes,
                       static_cast<double>(bytes.size()) / static_cast<double>(count));
  });
}

bool decompress_frames(runner::Session& session) {
  const Apparatus apparatus(session.settings());
  const io::ReadLimits limits = limits_of(session.settings());
  const Conversions conversions(session, packed_ending, clusters_ending);
  const Compression compression(session.device(), *apparatus.detector, apparatus.calibration);
  return conversions.run([&](const std::string& input, const std::string& output) {
    const Decompressed frame =
        compression.decompress(read_packed(input, limits), limits.max_rows, session.interruption());
    const auto is_the_same = [&] {
      return are_equal(read_clusters(output, nullptr, limits), frame.clusters);
    };
    if (!is_there_already(output, is_the_same))
      write_clusters(output, frame.clusters, {}, without_readout(frame.attributes));
    return fmt::format("{} clusters", frame.clusters.size());
  });
}

}  // namespace gpureco::tpc::app
