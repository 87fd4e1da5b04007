#include "python/native/setup.hpp"

#include <fmt/core.h>

#include "Standalone/Tpc/frame_workflow.hpp"
#include "Standalone/Tpc/frames/files.hpp"
#include "Standalone/Tpc/settings.hpp"
#include "Standalone/Tpc/workflow.hpp"

namespace gpureco::python {
namespace {

using namespace py::literals;
using runner::detail::Program;
using Pairs = std::vector<std::pair<std::string, std::string>>;

/// For "events", or for frames of "digits" or "clusters".
const Program& program_for(std::string_view kind) {
  using namespace tpc::app;
  using runner::detail::make_workflow;
  static const runner::detail::Offer all[] = {
      {Workflow::description(), make_workflow<Workflow>},
      {FramesOfDigits::description(), make_workflow<FramesOfDigits>},
      {FramesOfClusters::description(), make_workflow<FramesOfClusters>}};
  static const Program programs[] = {{all[0].description, all[0].make, all},
                                     {all[1].description, all[1].make, all},
                                     {all[2].description, all[2].make, all}};
  return programs[kind == "events" ? 0 : kind == "digits" ? 1 : 2];
}

Settings checked(Settings settings, const Program& program) {
  settings.check(program.all_tables());
  return settings;
}

Settings with(Settings settings, const Pairs& values) {
  for (const auto& [key, value] : values) settings.set(key, value);
  return settings;
}

std::shared_ptr<Setup> make_setup(const std::string& kind, const io::Texts& files,
                                  const Pairs& values) {
  namespace option = tpc::app::option;
  const WithoutGil released;
  Settings settings;
  for (const std::string& file : files) settings.load_file(file);
  settings = with(settings, values);
  if (kind != "events") settings.set(option::from.key, kind);
  const std::string file = settings.text(option::calibration);
  if (!file.empty()) settings.set(option::calibration.key, "");
  auto setup =
      std::make_shared<Setup>(program_for(kind), settings, std::make_shared<tpc::Calibration>(),
                              std::make_shared<Messages>());
  if (file.empty()) return setup;
  return setup->calibrated(
      std::make_shared<tpc::Calibration>(tpc::app::read_calibration(file, setup->detector)), false);
}

py::list described_settings() {
  constexpr std::array types = {"flag", "integer", "real", "bytes", "choice", "text"};
  py::list all;
  for (const SettingsTable table : program_for("events").all_tables()) {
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

py::list devices(const Setup& setup) {
  const std::vector<DeviceInfo> found = [&] {
    const WithoutGil released;
    return builtin_backends().devices(setup.settings, setup.log);
  }();
  py::list all;
  for (const DeviceInfo& device : found) all.append(dict_of(device));
  return all;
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

Setup::Setup(const Program& of, Settings given, Calibration measured,
             std::shared_ptr<Messages> kept)
    : program(of),
      settings(checked(std::move(given), program)),
      calibration(std::move(measured)),
      detector(tpc::detector(settings.text(tpc::app::option::detector))),
      workflow(program.make_workflow(settings)),
      messages(std::move(kept)),
      log(LogLevel::info, sink()),
      reading([&] {
        io::detail::ReadOptions options = program.read_options(settings, workflow.get());
        options.log = log;
        return options;
      }()) {}

std::shared_ptr<Setup> Setup::calibrated(Calibration other, bool may_replace) const {
  Settings changed = settings;
  changed.set(tpc::app::option::calibration.key, "");  // Being given, it silences a warning.
  if (const tpc::FieldMap& field = other->field; !field.empty()) {
    const double bz = tpc::app::field_of(settings);
    const bool is_given = settings.entries().contains("tpc.bz");
    if (is_given && !may_replace && !tpc::app::is_same_field(bz, field)) {
      throw Error(ErrorKind::settings,
                  fmt::format("bz is {}, but the field map has {} T at the origin; leave it out to "
                              "take the map's",
                              bz, central_field(field)));
    }
    changed.set("tpc.bz", fmt::format("{}", central_field(field)));
  }
  return std::make_shared<Setup>(program, changed, std::move(other), messages);
}

LogSink Setup::sink() const { return std::bind_front(&Messages::add, messages); }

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
      .def(py::init(&make_setup))
      .def("changed",
           [](const Setup& s, const Pairs& values) {
             return std::make_shared<Setup>(s.program, with(s.settings, values), s.calibration,
                                            s.messages);
           })
      .def("calibrated",
           [](const Setup& setup, std::shared_ptr<tpc::Calibration> calibration, bool may_replace) {
             return setup.calibrated(std::move(calibration), may_replace);
           })
      .def("values", values_in)
      .def("take_messages", [](const Setup& setup) { return setup.messages->take(); })
      .def("devices", devices);
}

}  // namespace gpureco::python
