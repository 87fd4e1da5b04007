#include <fmt/format.h>

#include <algorithm>
#include <boost/algorithm/string/predicate.hpp>
#include <cmath>

#include "Standalone/Tpc/frames/files.hpp"

namespace gpureco::tpc::app {
namespace {

/// ALICE's largest array has about a million values.
constexpr std::size_t most_values = std::size_t{1} << 28;

/// An array's shape, and what each of its indices counts.
struct Indices {
  io::Shape shape;
  std::string meaning;
};

Indices indices_of(const FieldMap& field) {
  return {{field.r.nodes, field.z.nodes}, "field_r and field_z"};
}

Indices indices_of(const Correction& map, const Detector& detector) {
  return {
      {std::size_t{2} * detector.sectors, detector.rows.size(), map.pad.nodes, map.drift.nodes},
      fmt::format("the sectors and rows of the detector {}, correction_pad and correction_drift",
                  detector.name)};
}

Indices indices_of_gains(const Detector& detector) {
  std::size_t pads = 0;
  for (const PadRow& row : detector.rows) pads += row.pads;
  return {{std::size_t{2} * detector.sectors, pads},
          fmt::format("the sectors and pads of the detector {}", detector.name)};
}

float node_of(const Axis& axis, std::size_t index) {
  const double share = static_cast<double>(index) / (axis.nodes - 1);
  return static_cast<float>(axis.first + share * (double{axis.last} - axis.first));
}

Axis read_axis(const io::FlatFile& file, const std::string& name) {
  const HostBuffer<const float> nodes = file.read<float>({name});
  if (nodes.size() < 2) file.fail(fmt::format("{} needs two nodes at least", name));
  const Axis axis{nodes[0], nodes[nodes.size() - 1], static_cast<unsigned>(nodes.size())};
  const float tolerance = 1e-3F * std::abs(node_of(axis, 1) - axis.first);
  for (std::size_t i = 0; i < nodes.size(); ++i) {
    if (std::abs(nodes[i] - node_of(axis, i)) <= tolerance) continue;
    file.fail(fmt::format("{}[{}] is {}, but its nodes must be evenly spaced", name, i, nodes[i]));
  }
  return axis;
}

/// A flattened array will do. `validate` checks its length.
std::vector<float> read_map(const io::FlatFile& file, const std::string& name,
                            const Indices& indices) {
  if (const io::Shape shape = file.shape(name); shape.size() > 1 && shape != indices.shape) {
    file.fail(fmt::format("{} has the shape {}, but {} make it {}", name, fmt::join(shape, " by "),
                          indices.meaning, fmt::join(indices.shape, " by ")));
  }
  const HostBuffer<const float> values = file.read<float>({name});
  return {values.begin(), values.end()};
}

bool has_any(const io::FlatFile& file, const io::Texts& names) {
  return std::ranges::any_of(names, [&](const std::string& name) { return file.has(name); });
}

/// The attribute alone stands for a uniform field.
FieldMap read_field(const io::FlatFile& file) {
  if (!has_any(file, {"field_r", "field_z", "field_br", "field_bz"})) {
    const std::optional<double> bz = file.number("bz");
    if (!bz) return {};
    return {{0, 1, 2}, {0, 1, 2}, std::vector(4, 0.0F), std::vector(4, static_cast<float>(*bz))};
  }
  FieldMap field{read_axis(file, "field_r"), read_axis(file, "field_z"), {}, {}};
  field.br = read_map(file, "field_br", indices_of(field));
  field.bz = read_map(file, "field_bz", indices_of(field));
  return field;
}

Correction read_correction(const io::FlatFile& file, const Detector& detector) {
  if (!has_any(file, {"correction_dx", "correction_dy", "correction_dz"})) return {};
  Correction map{
      read_axis(file, "correction_pad"), read_axis(file, "correction_drift"), {}, {}, {}};
  map.dx = read_map(file, "correction_dx", indices_of(map, detector));
  map.dy = read_map(file, "correction_dy", indices_of(map, detector));
  map.dz = read_map(file, "correction_dz", indices_of(map, detector));
  return map;
}

/// A part whose datasets are misspelt would else be left out in silence.
void refuse_misspelt(const io::FlatFile& file, std::string_view stem, const std::string& dataset) {
  if (file.has(dataset)) return;
  for (const std::string& name : file.arrays_beside({})) {
    if (!boost::icontains(name, stem)) continue;
    file.fail(fmt::format("it has {}, but no {}; rename or remove that", name, dataset));
  }
}

void write_axis(io::FlatFileWriter& file, const std::string& name, const Axis& axis) {
  std::vector<float> nodes(axis.nodes);
  for (std::size_t i = 0; i < nodes.size(); ++i) nodes[i] = node_of(axis, i);
  file.write(name, nodes);
}

}  // namespace

bool is_same_field(double bz, const FieldMap& field) {
  constexpr double tolerance = 1e-4;  // T
  return std::abs(bz - central_field(field)) <= tolerance;
}

Calibration read_calibration(const std::string& path, const Detector& detector) {
  return read_calibration(io::FlatFile(path, {.max_rows = most_values}), detector);
}

Calibration read_calibration(const io::FlatFile& file, const Detector& detector) {
  Calibration calibration{read_field(file), read_correction(file, detector), {}};
  refuse_misspelt(file, "field", "field_bz");
  refuse_misspelt(file, "corr", "correction_dx");
  refuse_misspelt(file, "gain", "gain");
  if (file.has("gain")) calibration.gains = read_map(file, "gain", indices_of_gains(detector));
  const auto& [field, correction, gains] = calibration;
  if (!file.empty() && !file.has("field_bz") && correction.empty() && gains.empty())
    file.fail("it holds no calibration: neither field_bz, nor correction_dx, nor gain");
  try {
    validate(calibration, detector);
  } catch (const Error& error) {
    file.fail(error.what());
  }
  if (const auto bz = file.number("bz"); bz && !is_same_field(*bz, field)) {
    file.fail(fmt::format("its attribute bz is {}, but its map has {} at the origin", *bz,
                          central_field(field)));
  }
  return calibration;
}

void write_calibration(const std::string& path, const Calibration& calibration,
                       const Detector& detector) {
  validate(calibration, detector);
  const auto& [field, correction, gains] = calibration;
  io::FlatFileWriter file(path);
  if (!field.empty()) {
    file.set_attribute("bz", double{central_field(field)});
    write_axis(file, "field_r", field.r);
    write_axis(file, "field_z", field.z);
    file.write("field_br", field.br, indices_of(field).shape);
    file.write("field_bz", field.bz, indices_of(field).shape);
  }
  if (!correction.empty()) {
    const io::Shape shape = indices_of(correction, detector).shape;
    write_axis(file, "correction_pad", correction.pad);
    write_axis(file, "correction_drift", correction.drift);
    file.write("correction_dx", correction.dx, shape);
    file.write("correction_dy", correction.dy, shape);
    file.write("correction_dz", correction.dz, shape);
  }
  if (!gains.empty()) file.write("gain", gains, indices_of_gains(detector).shape);
  file.commit();
}

}  // namespace gpureco::tpc::app
