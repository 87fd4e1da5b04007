#include <unistd.h>

#include <cstdio>
#include <cstdlib>

#include "python/native/binding.hpp"

namespace gpureco::python {
namespace {

const char* name_of(ErrorKind kind) {
  switch (kind) {
    case ErrorKind::usage:
      return "usage";
    case ErrorKind::settings:
      return "settings";
    case ErrorKind::input:
      return "input";
    case ErrorKind::no_device:
      return "no_device";
    case ErrorKind::build:
      return "build";
    case ErrorKind::out_of_memory:
      return "out_of_memory";
    case ErrorKind::device:
      return "device";
    case ErrorKind::stuck:
      return "stuck";
    case ErrorKind::kernel:
      return "kernel";
    case ErrorKind::skipped:
      return "skipped";
    case ErrorKind::timeout:
      return "timeout";
    case ErrorKind::cancelled:
      break;
  }
  return "cancelled";
}

void translate(std::exception_ptr thrown) try {
  std::rethrow_exception(std::move(thrown));
} catch (const Error& error) {
  const auto make = py::module_::import("gpureco._errors").attr("error_of");
  const py::object raised = make(name_of(error.kind()), text_of(error.what()));
  PyErr_SetObject(py::type::of(raised).ptr(), raised.ptr());
}

/// A driver that shuts down under a running kernel crashes or hangs. This handler runs after the
/// interpreter has ended and before all that were there before it, which it leaves out.
void skip_drivers_at_exit(const py::list& engines) {
  engines.inc_ref();  // Their destructors would wait for the device.
  const auto leave = [](int status, void*) {
    std::fflush(nullptr);
    _exit(status);
  };
  on_exit(leave, nullptr);
}

}  // namespace

WithoutGil::~WithoutGil() {
  try {
    PyEval_RestoreThread(state_);
  } catch (...) {
    // The interpreter is ending, and unwinds this thread. That would abort the process.
    while (true) pause();
  }
}

py::str text_of(std::string_view bytes) {
  PyObject* const text = PyUnicode_DecodeUTF8(bytes.data(), std::ssize(bytes), "replace");
  if (text == nullptr) throw py::error_already_set();
  return py::reinterpret_steal<py::str>(text);
}

PYBIND11_MODULE(_native, module) {
  module.attr("version") = GPURECO_VERSION;
  py::register_local_exception_translator(translate);
  module.def("skip_drivers_at_exit", skip_drivers_at_exit);
  bind_arrays(module);
  bind_setup(module);
  bind_calibration(module);
  bind_events(module);
  bind_frames(module);
  bind_results(module);
  bind_engines(module);
  bind_survey(module);
  bind_propagation(module);
}

}  // namespace gpureco::python
