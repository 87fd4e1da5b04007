// The events that a command is to work on.
#pragma once

#include "Standalone/Runner/detail/cli/invocation.hpp"

namespace gpureco::runner::detail {

class Selection {
 public:
  /// It has no events yet. `invocation` must outlive it.
  explicit Selection(const Invocation& invocation);

  /// From the paths or --simulate, cut by --first and --count: one event at least.
  void list(const Logger& log);
  /// An event for each path, which cannot be loaded: for the report of a run that is interrupted
  /// while `list` reads.
  void list_unread();
  /// Events that are loaded from now on may use its pinned memory.
  void load_for(Reconstruction& rec);
  /// With --preload, loads the events now. One that cannot be read keeps its error for `load`.
  void preload();

  [[nodiscard]] const Workflow& workflow() const { return *workflow_; }
  [[nodiscard]] std::span<const io::Source> events() const { return events_; }
  /// Every file named or found, which no output may replace.
  [[nodiscard]] const io::Texts& files() const { return files_; }
  /// Any thread may call it.
  [[nodiscard]] std::shared_ptr<const Input> load(std::size_t event) const;

 private:
  void list_files(const Logger& log);
  void read_table(const io::Source& source, std::uint64_t seed, Input& input) const;
  void cut(std::int64_t first, std::int64_t count);
  void check_sources(const Logger& log) const;

  const Invocation& invocation_;
  std::shared_ptr<const Workflow> workflow_;
  std::vector<io::Source> events_;
  io::Texts files_;
  decltype(Input::pin) pin_;
  std::vector<std::function<std::shared_ptr<const Input>()>> preloaded_;
};

/// "event1" for the seed 1.
std::string simulated_name(const Program& program, std::uint64_t seed);
/// That of the first event that --seed and --first select.
std::uint64_t first_seed(const Settings& settings);
/// The workflow's tables for this seed, checked against the layout and the limit of rows.
std::vector<io::Table> simulate(const Invocation& invocation, const Workflow& workflow,
                                std::uint64_t seed);

/// Throws a usage error unless a workflow's table has the format's columns, equally long.
void check_columns(const io::Table& table, const io::TableFormat& format);

}  // namespace gpureco::runner::detail
