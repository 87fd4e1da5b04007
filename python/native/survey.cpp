// QA, the display, and what tracks tell without any truth.
#include <fmt/core.h>

#include "Standalone/Io/detail/hdf5/stored_table.hpp"
#include "Standalone/Runner/detail/output/page.hpp"
#include "Standalone/Tpc/frames/analyses.hpp"
#include "python/native/arrays.hpp"
#include "python/native/setup.hpp"

namespace gpureco::python {
namespace {

auto analyses_for(const Setup& setup, const runner::Wanted& asked) {
  if (!setup.is_for_frames()) return setup.workflow->analyses(asked);
  return tpc::app::frame_analyses(setup.detector, *setup.calibration, setup.settings, asked);
}

/// The analyses of a run, as the binary has them with --qa, with --report, or with neither.
class Survey {
 public:
  Survey(const Setup& setup, bool qa, bool page)
      : program_(setup.program), analyses_(analyses_for(setup, {qa, page, setup.log})) {}

  /// `truth` has the columns of each of the layout's tables, or nothing.
  void add(runner::Input input, const Results& results, const py::dict& truth) {
    std::vector<io::Table> tables;
    for (const io::TableFormat& format : program_.layout.truth) {
      if (truth.empty()) break;
      const std::string place = fmt::format("{}, truth['{}']", input.name, format.name);
      if (!truth.contains(format.name)) throw Error(ErrorKind::input, place + " is missing");
      tables.push_back(io::detail::in_format(table_of(truth[format.name.c_str()], place), format));
    }
    input.truth = [&] { return tables; };
    const WithoutGil released;
    for (const auto& analysis : analyses_) analysis->add(input, results);
  }

  /// For each analysis its text, its two JSON objects and its error.
  py::list conclude(const io::Texts& names) {
    py::list all;
    for (const auto& analysis : analyses_) {
      const auto [text, json, page_json, error] = analysis->conclude(names);
      all.append(py::make_tuple(text_of(text), text_of(json), text_of(page_json), text_of(error)));
    }
    return all;
  }

  [[nodiscard]] std::string page(const std::string& data) const {
    return runner::detail::page_of(program_.page, data);
  }

 private:
  const runner::detail::Program& program_;
  std::vector<std::unique_ptr<runner::Analysis>> analyses_;
};

}  // namespace

void bind_survey(py::module_& module) {
  py::class_<Survey>(module, "Survey")
      .def(py::init<const Setup&, bool, bool>(), py::arg("setup"), py::arg("qa"), py::arg("page"))
      .def("add", &Survey::add)
      .def("conclude", &Survey::conclude)
      .def("page", &Survey::page);
}

}  // namespace gpureco::python
