// Triggered events: their files, their simulation and their checks.
#include <fmt/core.h>

#include "Standalone/Io/detail/columns/checks.hpp"
#include "Standalone/Io/detail/events/event_list.hpp"
#include "Standalone/Io/detail/hdf5/stored_table.hpp"
#include "Standalone/Tpc/formats/layout.hpp"
#include "Standalone/Tpc/formats/truth.hpp"
#include "Standalone/Tpc/settings.hpp"
#include "python/native/inputs.hpp"

namespace gpureco::python {
namespace {

/// Whether the input has a use for each of these columns.
std::vector<bool> wanted(const Setup& setup, const io::Texts& names) {
  std::vector<bool> used;
  for (const auto* column : io::detail::match_columns(names, setup.reading.layout.input)) {
    used.push_back(column != nullptr);
  }
  return used;
}

py::dict truth_of(std::vector<io::Table> tables, const io::Layout& layout) {
  py::dict truth;
  for (std::size_t i = 0; i < tables.size(); ++i) {
    truth[text_of(layout.truth.at(i).name)] = columns_of(std::move(tables[i]));
  }
  return truth;
}

py::tuple simulate_event(const Setup& setup, std::uint64_t seed) {
  std::vector<io::Table> tables = [&] {
    const WithoutGil released;
    using namespace tpc::app;
    const SimulatedEvent event = tpc::app::simulate(
        setup.detector, simulation_options(setup.settings), seed, *setup.calibration);
    std::vector<io::Table> all = truth_tables(event.truth);
    all.insert(all.begin(), cluster_table(event.clusters));
    return all;
  }();
  const py::dict input = columns_of(std::move(tables.front()));
  tables.erase(tables.begin());
  return py::make_tuple(
      input, truth_of(std::move(tables), setup.program.layout),
      text_of(runner::detail::ini_of(setup.settings, setup.program.generation())));
}

/// The event's settings are an INI text, which `origin` names.
py::str objection_to(const Setup& setup, const std::string& origin, const std::string& ini) {
  const io::Source source{.name = origin,
                          .file = origin,
                          .read_truth = [] { return std::vector<io::Table>(); },
                          .settings_file = origin,
                          .read_settings = [&] { return ini; }};
  return text_of(setup.workflow->check(source, {}));
}

template <class Read>
auto call_reader(const Read& read) {
  const WithoutGil released;
  return read ? read() : decltype(read()){};
}

/// The file that tells how the event was made, and its text. That of another program is no error.
py::tuple settings_of(const io::Source& source) try {
  return py::make_tuple(text_of(source.settings_file), text_of(call_reader(source.read_settings)));
} catch (const Error&) {
  return py::make_tuple("", "");
}

std::vector<io::Source> listed_events(const Setup& setup, const io::Texts& paths,
                                      bool of_any_detector) {
  io::detail::ReadOptions options = setup.reading;
  if (of_any_detector) options.layout = setup.program.layout;
  return io::detail::list_events(paths, options, setup.log);
}

}  // namespace

void prepare_table(const Setup& setup, runner::Input& input) {
  const io::detail::ReadOptions& reading = setup.reading;
  const io::TableFormat& format = reading.layout.input;
  input.rows = input.table.rows();
  if (input.rows > reading.max_rows) {
    io::detail::fail_on(input.table,
                        fmt::format("it has more {} than {}", format.name,
                                    io::detail::limit_text(reading.max_rows, reading.limit_key)));
  }
  io::detail::check_single_event(input.table, reading, setup.log);
  input.table = io::detail::in_format(std::move(input.table), format);
  setup.workflow->prepare(input);
  input.pin = {};
  if (!input.warning.empty()) setup.log.warning(input.warning);
}

void bind_events(py::module_& module) {
  module.def("wanted", wanted);
  module.def("simulate_event", simulate_event);
  module.def("objection_to", objection_to);
  module.def("list_events", listed_events, releases_gil);
  using io::Source;
  py::class_<Source>(module, "Source")
      .def_property_readonly("name", [](const Source& s) { return text_of(s.name); })
      .def("read", [](const Source& s) { return columns_of(call_reader(s.read)); })
      .def("settings", settings_of)
      .def("read_truth", [](const Source& s, const Setup& setup) {
        return truth_of(call_reader(s.read_truth), setup.program.layout);
      });
}

}  // namespace gpureco::python
