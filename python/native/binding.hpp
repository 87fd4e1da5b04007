// What the parts of the module gpureco._native share. No thread of the library ever takes the GIL.
#pragma once

#include <pybind11/pybind11.h>
#include <pybind11/stl.h>

#include <algorithm>
#include <optional>

#include "Base/event.hpp"

namespace gpureco::python {

namespace py = pybind11;

/// Unlike pybind11's, it survives the end of the interpreter on a daemon thread.
class WithoutGil {
 public:
  WithoutGil() : state_(PyEval_SaveThread()) {}
  WithoutGil(const WithoutGil&) = delete;
  WithoutGil& operator=(const WithoutGil&) = delete;
  ~WithoutGil();

 private:
  PyThreadState* state_;
};

/// For the definition of a function that touches no Python object.
constexpr py::call_guard<WithoutGil> releases_gil;

using Timeout = std::optional<double>;  ///< Seconds; without one, a wait has no end.

/// Calls `wait(deadline)` without the GIL until it throws no error of the kind `timeout`. The
/// deadlines are short, and Python's signal handlers run between them.
template <class Wait>
auto interruptibly(Timeout timeout, const Wait& wait) {
  using Seconds = std::chrono::duration<double>;
  constexpr Seconds turn(0.05);
  const Clock::time_point start = Clock::now();
  while (true) {
    const Seconds waited = Clock::now() - start;
    const Seconds left = timeout ? Seconds(*timeout) - waited : 2 * turn;
    try {
      const WithoutGil released;
      return wait(Deadline(std::min(turn, left)));
    } catch (const Error& error) {
      if (error.kind() != ErrorKind::timeout || left <= turn) throw;
    }
    if (PyErr_CheckSignals() != 0) throw py::error_already_set();
  }
}

/// Names and messages may quote a file in any encoding.
py::str text_of(std::string_view bytes);

void bind_arrays(py::module_& module);
void bind_setup(py::module_& module);
void bind_calibration(py::module_& module);
void bind_events(py::module_& module);
void bind_frames(py::module_& module);
void bind_results(py::module_& module);
void bind_engines(py::module_& module);
void bind_survey(py::module_& module);
void bind_propagation(py::module_& module);

}  // namespace gpureco::python
