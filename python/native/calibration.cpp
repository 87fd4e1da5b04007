// A calibration, as arrays by name.
#include "Standalone/Tpc/frames/files.hpp"
#include "Standalone/Tpc/settings.hpp"
#include "python/native/arrays.hpp"
#include "python/native/setup.hpp"

namespace gpureco::python {
namespace {

using tpc::Calibration;

Calibration calibration_in(const Setup& setup, const py::dict& arrays) {
  return tpc::app::read_calibration(flat_file_of(arrays, {}, "the calibration"), setup.detector);
}

/// As its file has them, but that they are flat, and that an axis is its ends and count.
py::tuple arrays_of(const std::shared_ptr<Calibration>& calibration, const Setup& setup) {
  auto& [field, correction, gains] = *calibration;
  py::list axes;
  py::list maps;
  for (const tpc::Axis& axis : {field.r, field.z, correction.pad, correction.drift}) {
    axes.append(py::make_tuple(axis.first, axis.last, axis.nodes));
  }
  for (auto* map : {&field.br, &field.bz, &correction.dx, &correction.dy, &correction.dz, &gains}) {
    maps.append(array_of(Memory(calibration, std::span(*map)), "f"));
  }
  return py::make_tuple(axes, maps, 2 * setup.detector.sectors);
}

Calibration calibration_from(const Setup& setup, const std::string& path) {
  return tpc::app::read_calibration(path, setup.detector);
}

Calibration made_up(const Setup& setup, std::uint64_t seed) {
  return simulate_calibration(setup.detector, tpc::app::imperfections_of(setup.settings), seed);
}

void write_to(const Calibration& calibration, const Setup& setup, const std::string& path) {
  tpc::app::write_calibration(path, calibration, setup.detector);
}

}  // namespace

void bind_calibration(py::module_& module) {
  py::class_<Calibration, std::shared_ptr<Calibration>>(module, "Calibration")
      .def(py::init(&calibration_in))
      .def("arrays", arrays_of)
      .def("write", write_to, releases_gil);
  module.def("read_calibration", calibration_from, releases_gil);
  module.def("simulate_calibration", made_up, releases_gil);
}

}  // namespace gpureco::python
