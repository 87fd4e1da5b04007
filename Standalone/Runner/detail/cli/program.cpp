#include "Standalone/Runner/detail/cli/program.hpp"

#include <fmt/core.h>

#include <boost/algorithm/string/classification.hpp>
#include <boost/algorithm/string/split.hpp>
#include <boost/algorithm/string/trim.hpp>

namespace gpureco::runner::detail {
namespace {

std::vector<Setting> joined(std::initializer_list<SettingsTable> tables) {
  std::vector<Setting> all;
  for (const SettingsTable table : tables) all.insert(all.end(), table.begin(), table.end());
  return all;
}

/// Each key once, and the sections in the order in which they first come.
std::vector<Setting> by_section(const std::vector<Setting>& all) {
  std::vector<Setting> kept;
  for (const Setting& setting : all) {
    if (std::ranges::count(kept, setting.key, &Setting::key) == 0) kept.push_back(setting);
  }
  std::ranges::stable_sort(kept, {}, [&](const Setting& setting) {
    return std::ranges::find(all, section_of(setting), section_of);
  });
  return kept;
}

}  // namespace

Program::Program(Description description, MakeWorkflow make, std::span<const Offer> family)
    : Description(std::move(description)),
      make_workflow(make),
      max_rows_key_("input.max_" +
                    (family.empty() ? *this : family[0].description).layout.input.name),
      max_rows_help_(fmt::format("An event with more {} is refused",
                                 max_rows_key_.substr(max_rows_key_.find('_') + 1))),
      max_rows_(option::integer(max_rows_key_, "", "20000000", 1, 1 << 26, max_rows_help_)) {
  bool has_truth = false;
  const auto add = [&](const Description& one) {
    own_ = joined({own_,
                   one.file_settings,
                   option::table,
                   {&max_rows_, 1},
                   one.analysis_settings,
                   one.simulation_settings,
                   one.other_settings});
    of_chains_ = joined({of_chains_, one.chain_settings});
    has_truth |= !one.layout.truth.empty();
  };
  for (const Offer& offer : family) add(offer.description);
  add(*this);
  own_ = by_section(own_);
  of_chains_ = by_section(of_chains_);
  if (!has_truth) std::erase_if(own_, [](const Setting& s) { return s.key == option::qa.key; });
}

std::vector<SettingsTable> Program::library_tables() const {
  std::vector<SettingsTable> tables = builtin_backends().settings_tables();
  tables.push_back(settings_of_chains());
  return tables;
}

std::vector<SettingsTable> Program::all_tables() const {
  std::vector<SettingsTable> tables = library_tables();
  tables.push_back(own_settings());
  return tables;
}

std::vector<Setting> Program::physics() const { return joined({file_settings, chain_settings}); }

std::vector<Setting> Program::generation() const {
  std::vector<Setting> offered = physics();
  std::erase_if(offered, [](const Setting& setting) { return setting.option.empty(); });
  return joined({offered, {&option::seed, 1}, simulation_settings});
}

io::detail::ReadOptions Program::read_options(const Settings& settings,
                                              const Workflow* workflow) const {
  io::detail::ReadOptions options{.layout = layout,
                                  .max_rows = static_cast<std::size_t>(settings.integer(max_rows_)),
                                  .limit_key = max_rows_key_,
                                  .event_column = settings.text(option::event_column)};
  if (workflow != nullptr) workflow->narrow(options.layout.input);
  return options;
}

io::Texts Program::files_named(const Settings& settings, io::Texts settings_files) const {
  for (const Setting& file : file_settings) settings_files.push_back(settings.text(file));
  return settings_files;
}

std::string_view section_of(const Setting& setting) {
  const std::size_t dot = setting.key.find('.');
  return dot == std::string_view::npos ? "general" : setting.key.substr(0, dot);
}

std::string ini_of(const Settings& settings, SettingsTable table) {
  Settings chosen;
  for (const Setting& setting : table) chosen.set(setting.key, canonical_value(settings, setting));
  return chosen.to_ini(std::array{table});
}

std::string canonical_value(const Settings& settings, const Setting& setting) {
  switch (setting.type) {
    case SettingType::flag:
      return settings.flag(setting) ? "true" : "false";
    case SettingType::integer:
      return std::to_string(settings.integer(setting));
    case SettingType::real:
      return fmt::format("{}", settings.real(setting));
    case SettingType::bytes:
      return std::to_string(settings.bytes(setting));
    default:
      return settings.text(setting);
  }
}

bool is_given(const Settings& settings, const Setting& setting) {
  return settings.entries().contains(setting.key);
}

io::Texts split_list(std::string_view list, char separator) {
  io::Texts parts;
  boost::split(parts, list, [separator](char c) { return c == separator; });
  for (std::string& part : parts) boost::trim_if(part, boost::is_any_of(" \t"));
  std::erase(parts, "");
  return parts;
}

}  // namespace gpureco::runner::detail
