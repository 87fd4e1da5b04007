// A calibration, as arrays by name.
#include "Kernels/Tpc/calibration.hpp"

#include "Standalone/Tpc/settings.hpp"
#include "Standalone/Tpc/simulation/imperfections.hpp"
#include "python/native/arrays.hpp"
#include "python/native/setup.hpp"

namespace gpureco::python {
namespace {

using tpc::Calibration;
using AxisNumbers = std::tuple<float, float, unsigned>;
using Axes = std::array<AxisNumbers, 4>;

/// Both are in the order in which _calibration.py names them.
auto axes_in(auto& c) {
  return std::array{&c.field.r, &c.field.z, &c.correction.pad, &c.correction.drift};
}
auto maps_in(auto& c) {
  return std::array{&c.field.br,      &c.field.bz,      &c.correction.dx,
                    &c.correction.dy, &c.correction.dz, &c.gains};
}

std::shared_ptr<Calibration> calibration_of(const Setup& setup, const Axes& axes,
                                            const py::list& maps) {
  auto calibration = std::make_shared<Calibration>();
  for (std::size_t i = 0; tpc::Axis* const axis : axes_in(*calibration)) {
    std::tie(axis->first, axis->last, axis->nodes) = axes[i++];
  }
  for (std::size_t i = 0; std::vector<float>* const map : maps_in(*calibration)) {
    *map = elements_in<float>(maps[i++].cast<py::buffer>().request());
  }
  validate(*calibration, setup.detector());
  return calibration;
}

py::tuple parts_of(const std::shared_ptr<Calibration>& calibration) {
  py::list axes;
  py::list maps;
  for (const tpc::Axis* axis : axes_in(*calibration)) {
    axes.append(py::make_tuple(axis->first, axis->last, axis->nodes));
  }
  for (std::vector<float>* map : maps_in(*calibration)) {
    maps.append(array_of(Memory(calibration, std::span(*map)), "f"));
  }
  return py::make_tuple(axes, maps);
}

Calibration simulated(const Setup& setup, std::uint64_t seed) {
  return simulate_calibration(setup.detector(), tpc::app::imperfections_of(setup.settings), seed);
}

}  // namespace

void bind_calibration(py::module_& module) {
  py::class_<Calibration, std::shared_ptr<Calibration>>(module, "Calibration")
      .def(py::init(&calibration_of))
      .def("parts", parts_of);
  module.def("simulate_calibration", simulated, releases_gil);
}

}  // namespace gpureco::python
