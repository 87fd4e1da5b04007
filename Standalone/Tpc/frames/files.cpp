#include "Standalone/Tpc/frames/files.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>

#include "Kernels/Tpc/frames/slicing.hpp"
#include "Standalone/Tpc/formats/columns.hpp"
#include "Standalone/Tpc/formats/layout.hpp"

namespace gpureco::tpc::app {
namespace {

constexpr const char* found_attribute = "found_by_gpureco";
constexpr const char* needs_calibration_attribute = "needs_calibration";

constexpr std::pair<const char*, float Timing::*> timing_columns[] = {
    {"time", &Timing::time}, {"time_min", &Timing::time_min}, {"time_max", &Timing::time_max}};

Readout readout_in(const io::FlatFile& file, const Detector* detector) {
  const auto positive = [&](const std::string& name, std::string_view unit) {
    const std::optional<double> number = file.number(name);
    if (!number) file.fail(fmt::format("it is missing the attribute {}, in {}", name, unit));
    if (*number <= 0)
      file.fail(fmt::format("{} is {} {}, and must be above 0", name, *number, unit));
    return *number;
  };
  constexpr double tolerance = 0.01;  // cm
  const double length = read_extent(file).drift_length;
  if (detector != nullptr && length != 0 && std::abs(length - detector->drift_length) > tolerance) {
    file.fail(fmt::format("its drift_length is {} cm, but that of the detector {} is {} cm", length,
                          detector->name, detector->drift_length));
  }
  return {positive("time_bin", "us"), positive("drift_velocity", "cm/us")};
}

/// For "sector" and "row".
io::ColumnFormat index_format(const std::string& name, const Detector* detector) {
  if (detector == nullptr) return {name};
  const std::size_t count =
      name == "row" ? detector->rows.size() : std::size_t{2} * detector->sectors;
  return {.name = name, .high = static_cast<double>(count - 1), .advice = [=](double) {
            return fmt::format("but the detector {} has the {}s 0 to {}", detector->name, name,
                               count - 1);
          }};
}

void check_pads(const io::FlatFile& file, const Digits& digits, const Detector& detector) {
  for (std::size_t i = 0; i < digits.size(); ++i) {
    const unsigned pads = detector.rows[digits.row[i]].pads;
    if (digits.pad[i] < pads) continue;
    file.fail(fmt::format("pad[{}] is {}, but row {} of the detector {} has the pads 0 to {}", i,
                          digits.pad[i], digits.row[i], detector.name, pads - 1));
  }
}

/// Counted from an origin near them, so that a float holds them.
void read_times(const io::FlatFile& file, std::size_t count, FrameClusters& clusters) {
  constexpr double farthest = 0x1p47;  // Up to here a double holds their steps.
  constexpr double near_zero = 1 << 14;
  const io::ColumnFormat format{
      .name = "time", .type = io::Type::f64, .low = -farthest, .high = farthest};
  double first = count == 0 ? 0 : farthest;
  double last = -first;
  file.read_pieces(format, [&](std::size_t, std::span<const double> times) {
    first = std::min(first, std::ranges::min(times));
    last = std::max(last, std::ranges::max(times));
  });
  if (last - first >= max_frame_length) {
    file.fail(fmt::format("its times run from {} to {}, which is longer than the limit of {} bins",
                          first, last, max_frame_length));
  }
  const bool is_near = std::abs(first) < near_zero && last < max_frame_length;
  const double origin = is_near ? 0 : std::floor(first);
  const HostBuffer<float> counted = file.allocate<float>(count);
  file.read_pieces(format, [&](std::size_t at, std::span<const double> times) {
    for (const double time : times) counted[at++] = static_cast<float>(time - origin);
  });
  clusters.time_origin = static_cast<std::int64_t>(origin);
  clusters.time = counted;
}

void write_times(io::FlatFileWriter& file, const FrameClusters& clusters) {
  if (clusters.time_origin == 0) return file.write("time", clusters.time);
  std::vector<double> times(clusters.time.begin(), clusters.time.end());
  for (double& time : times) time += static_cast<double>(clusters.time_origin);
  const auto fits = [](double time) { return static_cast<float>(time) == time; };
  if (!std::ranges::all_of(times, fits)) return file.write("time", times);
  file.write("time", std::vector<float>(times.begin(), times.end()));
}

void write_attributes(io::FlatFileWriter& file, const Readout& readout, const FrameExtent& extent) {
  file.set_attribute("time_bin", readout.time_bin);
  file.set_attribute("drift_velocity", readout.drift_velocity);
  if (extent.drift_length != 0) file.set_attribute("drift_length", extent.drift_length);
  if (extent.frame_length != 0) file.set_attribute("frame_length", extent.frame_length);
}

void commit_clusters(io::FlatFileWriter& file, const FrameClusters& clusters,
                     const FrameExtent& extent) {
  write_attributes(file, clusters.readout, extent);
  detail::for_each_cluster_column([&](const std::string& name, auto column) {
    name == "time" ? write_times(file, clusters) : file.write(name, clusters.*column);
  });
  file.commit();
}

bool has_clusters_from_elsewhere(const std::string& path) try {
  return !io::FlatFile(path).number(found_attribute);
} catch (const Error&) {
  return false;  // There is no such file, or it is damaged.
}

}  // namespace

FrameExtent read_extent(const io::FlatFile& file) {
  const double bins = file.number("frame_length").value_or(0);
  if (bins < 0 || bins > 0x1p53) file.fail(fmt::format("the attribute frame_length is {}", bins));
  return {file.number("drift_length").value_or(0), static_cast<std::int64_t>(bins)};
}

Digits read_digits(const std::string& path, const Detector* detector,
                   const io::ReadLimits& limits) {
  return read_digits(io::FlatFile(path, limits), detector);
}

Digits read_digits(const io::FlatFile& file, const Detector* detector) {
  std::ignore = file.rows({"sector", "row", "pad", "time", "adc"});
  Digits digits{.readout = readout_in(file, detector),
                .sector = file.read<u8>(index_format("sector", detector)),
                .row = file.read<u8>(index_format("row", detector)),
                .pad = file.read<u8>({"pad"}),
                .time = file.read<u32>({"time"}),
                .adc = file.read<u16>({.name = "adc", .high = max_adc})};
  if (detector != nullptr) check_pads(file, digits, *detector);
  return digits;
}

FrameClusters read_clusters(const std::string& path, const Detector* detector,
                            const io::ReadLimits& limits) {
  return read_clusters(io::FlatFile(path, limits), detector);
}

FrameClusters read_clusters(const io::FlatFile& file, const Detector* detector) {
  io::Texts names;
  detail::for_each_cluster_column([&](const char* name, auto) { names.emplace_back(name); });
  const std::size_t count = file.rows(names);
  FrameClusters clusters{.readout = readout_in(file, detector),
                         .sector = file.read<u8>(index_format("sector", detector)),
                         .row = file.read<u8>(index_format("row", detector)),
                         .pad = file.read<float>({"pad"}),
                         .time = {},
                         .sigma_pad = file.read<float>({.name = "sigma_pad", .low = 0}),
                         .sigma_time = file.read<float>({.name = "sigma_time", .low = 0}),
                         .q_max = file.read<u16>({"q_max"}),
                         .q_total = file.read<u16>({"q_total"})};
  read_times(file, count, clusters);
  try {
    if (detector != nullptr) validate(clusters, *detector);
  } catch (const Error& error) {
    file.fail(error.what());
  }
  return clusters;
}

void write_digits(const std::string& path, const Digits& digits, const FrameExtent& extent) {
  io::FlatFileWriter file(path);
  write_attributes(file, digits.readout, extent);
  file.write("sector", digits.sector);
  file.write("row", digits.row);
  file.write("pad", digits.pad);
  file.write("time", digits.time);
  file.write("adc", digits.adc);
  file.commit();
}

void write_clusters(const std::string& path, const FrameClusters& clusters,
                    const FrameExtent& extent, const io::Attributes& more) {
  io::FlatFileWriter file(path);
  file.set_attributes(more);
  commit_clusters(file, clusters, extent);
}

void write_found_clusters(const std::string& path, const FrameClusters& clusters,
                          const FrameExtent& extent, bool had_maps) {
  if (has_clusters_from_elsewhere(path)) {
    throw Error(ErrorKind::usage,
                fmt::format("will not overwrite {}, which no run has written. Give "
                            "another folder, or remove the file first",
                            path));
  }
  io::FlatFileWriter file(path);
  file.set_attribute(found_attribute, 1);
  if (had_maps) file.set_attribute(needs_calibration_attribute, 1);
  commit_clusters(file, clusters, extent);
}

bool needs_calibration(const io::FlatFile& file) {
  return file.number(needs_calibration_attribute).value_or(0) != 0;
}

io::Table track_table(const ReconstructedFrame& frame) {
  io::Table table = track_table(frame, ClusterIds());
  const auto add = [&](io::Column column) {  // The long list of ids stays last.
    table.columns.insert(table.columns.end() - 1, std::move(column));
  };
  const auto origin = static_cast<double>(frame.clusters().time_origin);
  for (const auto& [name, member] : timing_columns) {
    add(column_of<double>(name, frame.timings(), [&, time = member](const Timing& timing) {
      return origin + timing.*time;
    }));
  }
  add({"dedx", std::vector(frame.dedx().begin(), frame.dedx().end())});
  return table;
}

io::TableFormat frame_track_format() {
  io::TableFormat format = layout().output;
  const auto add = [&](const char* name, io::Type type) {
    format.columns.insert(format.columns.end() - 1, {.name = name, .type = type, .optional = true});
  };
  for (const auto& column : timing_columns) add(column.first, io::Type::f64);
  add("dedx", io::Type::f32);
  return format;
}

}  // namespace gpureco::tpc::app
