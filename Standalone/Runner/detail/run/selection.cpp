#include "Standalone/Runner/detail/run/selection.hpp"

#include <fmt/core.h>

#include <set>

#include "Standalone/Io/detail/events/event_list.hpp"

namespace gpureco::runner::detail {

Selection::Selection(const Invocation& invocation)
    : invocation_(invocation),
      workflow_(invocation.program.make_workflow(invocation.settings)),
      files_(invocation.program.files_named(invocation.settings, invocation.settings_files)) {}

void Selection::list(const Logger& log) {
  const Settings& settings = invocation_.settings;
  const std::int64_t simulated = settings.integer(option::simulate);
  if (invocation_.paths.empty() == (simulated == 0)) {
    throw Error(ErrorKind::usage, simulated == 0
                                      ? "give files or folders of events, or try --simulate 5"
                                      : "give either files of events or --simulate, not both");
  }
  list_files(log);
  for (const io::Source& event : events_) {
    if (files_.empty() || event.file != files_.back()) files_.push_back(event.file);
  }
  for (std::int64_t i = 0; i < simulated; ++i) {
    const auto seed = static_cast<u64>(settings.integer(option::seed) + i);
    events_.push_back({simulated_name(invocation_.program, seed), ""});
  }
  cut(settings.integer(option::first), settings.integer(option::count));
  check_sources(log);
}

void Selection::list_files(const Logger& log) {
  const OwnFiles* own = workflow_->own_files();
  if (own == nullptr) {
    const auto options = invocation_.program.read_options(invocation_.settings, &workflow());
    events_ = io::detail::list_events(invocation_.paths, options, log);
    return;
  }
  for (const std::string& path : invocation_.paths) {
    std::ranges::move(own->list(path, log), std::back_inserter(events_));
  }
  io::detail::make_names_distinct(events_, log);
}

void Selection::list_unread() {
  for (const std::string& path : invocation_.paths) {
    events_.push_back({io::detail::event_name_of(path, invocation_.program.layout), path});
    files_.push_back(path);
  }
}

void Selection::cut(std::int64_t first, std::int64_t count) {
  if (first >= std::ssize(events_)) {
    throw Error(ErrorKind::usage,
                fmt::format("--first is {}, but the events are numbered from 0 to {}", first,
                            std::ssize(events_) - 1));
  }
  events_.erase(events_.begin(), events_.begin() + first);
  if (count > 0 && count < std::ssize(events_)) events_.resize(static_cast<std::size_t>(count));
}

void Selection::check_sources(const Logger& log) const {
  std::set<std::string> seen = {""};
  for (const io::Source& event : events_) {
    if (!seen.insert(event.settings_file).second) continue;
    const std::string warning = workflow_->check(event, invocation_.wanted());
    if (!warning.empty()) log.warning(warning);
  }
}

void Selection::load_for(Reconstruction& rec) {
  if (rec.device().backend == "cpu") return;  // It reads the input where that is.
  pin_ = [&rec, &supervisor = invocation_.supervisor](std::size_t bytes) {
    const Supervisor::DeviceCall call(supervisor, "pinning memory");
    return rec.pinned<std::byte>(bytes);
  };
}

void Selection::preload() {
  if (!invocation_.settings.flag(option::preload)) return;
  for (std::size_t event = 0; event < events_.size() && !invocation_.is_interrupted(); ++event) {
    try {
      preloaded_.emplace_back([input = load(event)] { return input; });
    } catch (const Error& error) {
      preloaded_.emplace_back([error]() -> std::shared_ptr<const Input> { throw error; });
    }
  }
}

std::shared_ptr<const Input> Selection::load(std::size_t event) const {
  if (event < preloaded_.size()) return preloaded_[event]();
  const io::Source& source = events_[event];
  const auto input = std::make_shared<Input>();
  input->name = source.name;
  input->pin = pin_;
  const u64 seed = first_seed(invocation_.settings) + event;
  if (const OwnFiles* own = workflow_->own_files()) {
    source.file.empty() ? own->simulate_into(seed, *input) : own->read(source, *input);
  } else {
    read_table(source, seed, *input);
  }
  workflow_->prepare(*input);
  input->counts.resize(invocation_.program.input_counters.size());
  return input;
}

void Selection::read_table(const io::Source& source, std::uint64_t seed, Input& input) const {
  if (source.read) {
    input.table = source.read();
    input.truth = source.read_truth;
  } else {
    auto tables = simulate(invocation_, workflow(), seed);
    input.table = std::move(tables.front());
    tables.erase(tables.begin());
    input.truth = [truth = std::move(tables)] { return truth; };
  }
  input.rows = input.table.rows();
}

std::string simulated_name(const Program& program, std::uint64_t seed) {
  return fmt::format("{}{}", program.event_name, seed);
}

std::uint64_t first_seed(const Settings& settings) {
  return static_cast<u64>(settings.integer(option::seed) + settings.integer(option::first));
}

std::vector<io::Table> simulate(const Invocation& invocation, const Workflow& workflow,
                                std::uint64_t seed) {
  const io::detail::ReadOptions options =
      invocation.program.read_options(invocation.settings, nullptr);
  const io::Layout& layout = options.layout;
  std::vector<io::Table> tables = workflow.simulate(seed);
  if (tables.size() != 1 + layout.truth.size()) {
    throw Error(ErrorKind::usage, fmt::format("the workflow simulates {} tables, and its layout "
                                              "has {}",
                                              tables.size(), 1 + layout.truth.size()));
  }
  for (std::size_t i = 0; i < tables.size(); ++i) {
    check_columns(tables[i], i == 0 ? layout.input : layout.truth[i - 1]);
    tables[i].place = simulated_name(invocation.program, seed);
  }
  if (tables.front().rows() <= options.max_rows) return tables;
  throw Error(
      ErrorKind::settings,
      fmt::format("{} has more {} than the limit of {}; raise it with --set {}=N",
                  tables.front().place, layout.input.name, options.max_rows, options.limit_key));
}

void check_columns(const io::Table& table, const io::TableFormat& format) {
  const auto refuse = [&](const std::string& column, std::string_view cause) {
    throw Error(ErrorKind::usage,
                fmt::format("the workflow's table of {} {}: {}", format.name, cause, column));
  };
  for (const io::ColumnFormat& wanted : format.columns) {
    const io::Column* column = table.find(wanted.name);
    if (column == nullptr && !wanted.optional) refuse(wanted.name, "lacks a column of its layout");
    if (column != nullptr && column->values.index() != static_cast<std::size_t>(wanted.type)) {
      refuse(wanted.name, "has a column of another type than its layout says");
    }
  }
  for (const io::Column& column : table.columns) {
    if (column.size() != table.rows()) refuse(column.name, "has a column of another length");
  }
}

}  // namespace gpureco::runner::detail
