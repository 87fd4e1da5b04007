#include "python/native/setup.hpp"

#include <fmt/core.h>

#include "Standalone/Io/detail/columns/checks.hpp"
#include "Standalone/Io/detail/events/event_list.hpp"
#include "Standalone/Io/detail/hdf5/stored_table.hpp"
#include "Standalone/Runner/detail/output/page.hpp"
#include "Standalone/Tpc/settings.hpp"
#include "Standalone/Tpc/workflow.hpp"
#include "python/native/arrays.hpp"

namespace gpureco::python {
namespace {

using namespace py::literals;
using runner::detail::Program;
using Pairs = std::vector<std::pair<std::string, std::string>>;

const Program& tpc_program() {
  static const Program program(tpc::app::Workflow::description(),
                               runner::detail::make_workflow<tpc::app::Workflow>);
  return program;
}

Settings checked(Settings settings, const Program& program) {
  settings.check(program.all_tables());
  return settings;
}

Settings with(Settings settings, const Pairs& values) {
  for (const auto& [key, value] : values) settings.set(key, value);
  return settings;
}

py::list described_settings() {
  constexpr std::array types = {"flag", "integer", "real", "bytes", "choice", "text"};
  py::list all;
  for (const SettingsTable table : tpc_program().all_tables()) {
    for (const Setting& s : table) {
      all.append(py::make_tuple(s.key, s.option, types.at(static_cast<std::size_t>(s.type)),
                                s.preset, accepted_values(s), s.help));
    }
  }
  return all;
}

py::dict values_in(const Setup& setup) {
  py::dict values;
  for (const SettingsTable table : setup.program.all_tables()) {
    for (const Setting& setting : table) {
      if (setting.key.ends_with('*')) continue;
      values[text_of(setting.key)] =
          py::bytes(runner::detail::canonical_value(setup.settings, setting));
    }
  }
  return values;
}

/// The sectors of both sides, the rows, and the pads of a sector.
std::array<std::size_t, 3> shape_of(const Setup& setup) {
  const tpc::Detector detector = setup.detector();
  std::size_t pads = 0;
  for (const tpc::PadRow& row : detector.rows) pads += row.pads;
  return {std::size_t{2} * detector.sectors, detector.rows.size(), pads};
}

py::list devices(const Setup& setup) {
  const std::vector<DeviceInfo> found = [&] {
    const WithoutGil released;
    return builtin_backends().devices(setup.settings, setup.log);
  }();
  py::list all;
  for (const DeviceInfo& device : found) all.append(dict_of(device));
  return all;
}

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

py::tuple simulate(const Setup& setup, std::uint64_t seed) {
  std::vector<io::Table> tables = [&] {
    const WithoutGil released;
    return setup.workflow->simulate(seed);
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
auto reading(const Read& read) {
  const WithoutGil released;
  return read ? read() : decltype(read()){};
}

/// The file that tells how the event was made, and its text. That of another program is no error.
py::tuple settings_of(const io::Source& source) try {
  return py::make_tuple(text_of(source.settings_file), text_of(reading(source.read_settings)));
} catch (const Error&) {
  return py::make_tuple("", "");
}

/// The analyses of a run, as the binary has them with --qa, with --report, or with neither.
class Survey {
 public:
  Survey(const Setup& setup, bool qa, bool page)
      : program_(setup.program), analyses_(setup.workflow->analyses({qa, page, setup.log})) {}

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
  const Program& program_;
  std::vector<std::unique_ptr<runner::Analysis>> analyses_;
};

void bind_sources(py::module_& module) {
  using io::Source;
  py::class_<Source>(module, "Source")
      .def_property_readonly("name", [](const Source& s) { return text_of(s.name); })
      .def("read", [](const Source& s) { return columns_of(reading(s.read)); })
      .def("settings", settings_of)
      .def("read_truth", [](const Source& s, const Setup& setup) {
        return truth_of(reading(s.read_truth), setup.program.layout);
      });
}

}  // namespace

void Messages::add(LogLevel level, std::string_view text) {
  constexpr std::size_t most = 10'000;
  const std::lock_guard lock(mutex_);
  if (waiting_.size() == most) waiting_.pop_front();
  waiting_.emplace_back(level, text);
}

py::list Messages::take() {
  std::unique_lock lock(mutex_);
  const auto taken = std::exchange(waiting_, {});
  lock.unlock();
  py::list all;
  for (const auto& [level, text] : taken) {
    all.append(py::make_tuple(to_string(level), text_of(text)));
  }
  return all;
}

Setup::Setup(Settings given, std::shared_ptr<Messages> kept)
    : program(tpc_program()),
      settings(checked(std::move(given), program)),
      workflow(program.make_workflow(settings)),
      messages(std::move(kept)),
      log(LogLevel::info, sink()),
      reading([&] {
        io::detail::ReadOptions options = program.read_options(settings, workflow.get());
        options.log = log;
        return options;
      }()) {}

tpc::Detector Setup::detector() const {
  return tpc::detector(settings.text(tpc::app::option::detector));
}

LogSink Setup::sink() const { return std::bind_front(&Messages::add, messages); }

void Setup::prepare(runner::Input& input) const {
  const io::TableFormat& format = reading.layout.input;
  input.rows = input.table.rows();
  if (input.rows > reading.max_rows) {
    io::detail::fail_on(input.table,
                        fmt::format("it has more {} than {}", format.name,
                                    io::detail::limit_text(reading.max_rows, reading.limit_key)));
  }
  io::detail::check_single_event(input.table, reading, log);
  input.table = io::detail::in_format(std::move(input.table), format);
  workflow->prepare(input);
  input.pin = {};
  if (!input.warning.empty()) log.warning(input.warning);
}

py::dict dict_of(const DeviceInfo& device) {
  py::dict properties;
  for (const auto& [name, value] : device.properties) properties[text_of(name)] = text_of(value);
  return py::dict("backend"_a = device.backend, "id"_a = device.id, "name"_a = text_of(device.name),
                  "kind"_a = to_string(device.kind), "unusable"_a = text_of(device.unusable),
                  "properties"_a = properties);
}

void bind_setup(py::module_& module) {
  module.def("described_settings", described_settings);
  py::class_<Setup, std::shared_ptr<Setup>>(module, "Setup")
      .def(py::init([](const io::Texts& files, const Pairs& values) {
        Settings settings;
        for (const std::string& file : files) settings.load_file(file);
        return std::make_shared<Setup>(with(settings, values), std::make_shared<Messages>());
      }))
      .def("changed",
           [](const Setup& setup, const Pairs& values) {
             return std::make_shared<Setup>(with(setup.settings, values), setup.messages);
           })
      .def("values", values_in)
      .def("take_messages", [](const Setup& setup) { return setup.messages->take(); })
      .def("shape", shape_of)
      .def("devices", devices)
      .def("wanted", wanted)
      .def("simulate", simulate)
      .def("objection_to", objection_to)
      .def(
          "list_events",
          [](const Setup& setup, const io::Texts& paths, bool of_any_detector) {
            io::detail::ReadOptions options = setup.reading;
            if (of_any_detector) options.layout = setup.program.layout;
            return io::detail::list_events(paths, options, setup.log);
          },
          releases_gil);
  bind_sources(module);
  py::class_<Survey>(module, "Survey")
      .def(py::init<const Setup&, bool, bool>(), "setup"_a, "qa"_a, "page"_a)
      .def("add", &Survey::add)
      .def("conclude", &Survey::conclude)
      .def("page", &Survey::page);
}

}  // namespace gpureco::python
