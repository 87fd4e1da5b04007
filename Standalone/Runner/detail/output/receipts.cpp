#include "Standalone/Runner/detail/output/receipts.hpp"

#include <fmt/core.h>

#include <filesystem>
#include <sstream>

#include "Standalone/Io/detail/csv/writer.hpp"
#include "Standalone/Runner/detail/process/own_program.hpp"

namespace gpureco::runner::detail {

Fingerprint physics_fingerprint(const Invocation& invocation, const Workflow& workflow) {
  const Settings& settings = invocation.settings;
  std::string text = workflow.file_bytes();
  if (text.empty()) {
    for (const std::string& file : invocation.program.files_named(settings, {})) {
      const std::optional<Fingerprint> content = io::detail::file_fingerprint(file);
      text += (content ? std::to_string(*content) : file) + " ";
    }
  }
  // By value, so that 0.5 and 0.50 agree.
  for (const Setting& setting : invocation.program.chain_settings) {
    text += " " + canonical_value(settings, setting);
  }
  return io::detail::fingerprint_of(text + build_notes());
}

std::string receipt_line(const std::string& event, const Receipt& r) {
  std::string line = fmt::format("{:x} {:x} {:x} {} ", r.physics, r.input, r.output, r.rows);
  for (const std::size_t count : r.counts) line += fmt::format("{} ", count);
  return line + event;
}

io::Texts FurtherFiles::paths(std::span<const io::Source> events) const {
  io::Texts paths;
  for (const io::Source& event : events) {
    for (const std::string& ending : endings_) paths.push_back(prefix_ + event.name + ending);
  }
  return paths;
}

void FurtherFiles::warn_of_leftovers(const Invocation& invocation,
                                     std::span<const io::Source> events) const {
  for (const io::Source& event : events) {
    for (const std::string& ending : invocation.program.related_outputs) {
      const std::string path = prefix_ + event.name + ending;
      std::error_code ignored;
      if (!std::filesystem::exists(path, ignored)) continue;
      if (std::filesystem::equivalent(path, event.file, ignored)) continue;
      return invocation.log.warning(
          fmt::format("{} is left from an earlier run, and will not match this one's {}; nor will "
                      "others like it",
                      path, invocation.program.layout.output.name));
    }
  }
}

Fingerprint FurtherFiles::write(const std::string& event, const Output& output) const {
  for (std::size_t i = 0; i < endings_.size(); ++i)
    output.further.at(i)(prefix_ + event + endings_[i]);
  return fingerprint(event);
}

Fingerprint FurtherFiles::fingerprint(const std::string& event) const {
  Fingerprint sum = 0;
  for (const std::string& ending : endings_) {
    sum += io::detail::file_fingerprint(prefix_ + event + ending).value_or(0);
  }
  return sum;
}

ReceiptRules::ReceiptRules(const Invocation& invocation, const Workflow& workflow)
    : workflow_(workflow),
      physics_(physics_fingerprint(invocation, workflow)),
      counters_(invocation.program.output_counters.size()) {}

Fingerprint ReceiptRules::fingerprint_of(const Input& input) const {
  const Workflow::Bytes own = workflow_.event_bytes(input);
  if (own.empty() && input.table.columns.empty()) {
    throw Error(ErrorKind::usage, "a workflow that takes the table away must give event_bytes");
  }
  if (own.empty()) return io::detail::csv_fingerprint(input.table);
  io::detail::Fingerprinter sum;
  for (const std::span<const std::byte> bytes : own) sum.add_all(bytes);
  return sum.result();
}

Receipt ReceiptRules::receipt(const Input& input, const Output& output, Fingerprint csv) const {
  return {physics_, fingerprint_of(input), csv, output.table.rows(), output.counts};
}

Receipts ReceiptRules::parse(const io::Texts& lines) const {
  Receipts receipts;
  for (const std::string& line : lines) {
    std::istringstream words(line);
    Receipt r{.counts = std::vector<std::size_t>(counters_)};
    words >> std::hex >> r.physics >> r.input >> r.output >> std::dec >> r.rows;
    for (std::size_t& count : r.counts) words >> count;
    if (std::string event; std::getline(words.ignore(1), event)) receipts[event] = r;
  }
  return receipts;
}

bool ReceiptRules::recall(const Receipt& receipt, const Input& input, EventRecord& record) const {
  if (receipt.physics != physics_ || receipt.input != fingerprint_of(input)) return false;
  record.output_rows = receipt.rows;
  record.output_counts = receipt.counts;
  return true;
}

}  // namespace gpureco::runner::detail
