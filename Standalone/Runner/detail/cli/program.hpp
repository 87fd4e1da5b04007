// A workflow's description, with all the settings that follow from it.
#pragma once

#include "Standalone/Io/detail/events/file_names.hpp"
#include "Standalone/Runner/detail/cli/options.hpp"
#include "Standalone/Runner/workflow.hpp"

namespace gpureco::runner::detail {

class Program : public Description {
 public:
  /// It takes the settings of the program's other workflows too, so that one file serves all.
  Program(Description description, MakeWorkflow make, std::span<const Offer> family = {});
  Program(const Program&) = delete;  // Its settings point into it.
  Program& operator=(const Program&) = delete;

  const MakeWorkflow make_workflow;

  /// Those that mean nothing to a program that embeds the chain.
  [[nodiscard]] SettingsTable own_settings() const { return own_; }
  /// Of the chains of all workflows.
  [[nodiscard]] SettingsTable settings_of_chains() const { return of_chains_; }
  /// Of Base, the backends and the chains.
  [[nodiscard]] std::vector<SettingsTable> library_tables() const;
  [[nodiscard]] std::vector<SettingsTable> all_tables() const;
  /// Those that decide the results: the files' and the chain's.
  [[nodiscard]] std::vector<Setting> physics() const;
  /// Those that decide a simulated event: the physics that has options, and the simulation's.
  [[nodiscard]] std::vector<Setting> generation() const;

  /// Without a workflow, any input of the layout passes.
  [[nodiscard]] io::detail::ReadOptions read_options(const Settings& settings,
                                                     const Workflow* workflow) const;
  /// Those that --config and the `file_settings` name.
  [[nodiscard]] io::Texts files_named(const Settings& settings, io::Texts settings_files) const;

 private:
  const std::string max_rows_key_;
  const std::string max_rows_help_;
  const Setting max_rows_;
  std::vector<Setting> own_;
  std::vector<Setting> of_chains_;
};

/// The part of its key before the first dot, or "general".
std::string_view section_of(const Setting& setting);

/// The effective values of these settings alone, as a file for --config.
std::string ini_of(const Settings& settings, SettingsTable table);

/// One text for all spellings of a value.
std::string canonical_value(const Settings& settings, const Setting& setting);

bool is_given(const Settings& settings, const Setting& setting);

/// The parts between the separators, without the blanks around them, and without empty ones.
io::Texts split_list(std::string_view list, char separator = ',');

}  // namespace gpureco::runner::detail
