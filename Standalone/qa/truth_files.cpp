#include "Standalone/qa/truth_files.hpp"

#include <fmt/core.h>

#include <filesystem>
#include <limits>

#include "Base/error.hpp"
#include "Kernels/Tpc/tracking.hpp"
#include "Standalone/hdf5/event_file.hpp"
#include "Standalone/input/cells.hpp"
#include "Standalone/input/csv_tables.hpp"
#include "Standalone/input/line_reader.hpp"

namespace gpureco::standalone::qa {
namespace {

namespace fs = std::filesystem;

constexpr std::size_t max_particles = 10'000'000;
constexpr std::size_t max_lines_above_header = 10'000;
constexpr std::size_t max_skipped_bytes = 16 * max_line_bytes;  // In a row, also inside gzip.

/// A table of numbers whose header is the first line that names the column `particle`.
class NumberTable {
 public:
  explicit NumberTable(LineReader lines) : lines_(std::move(lines)) {
    for (std::string_view line; lines_.next(line) && lines_.number() < max_lines_above_header;) {
      if (take_header(comment_text(line).value_or(line))) return;
    }
    lines_.fail(1, "there is no header that names the column 'particle'");
  }

  bool next() {
    std::size_t skipped = 0;
    for (std::string_view line; lines_.next(line); skipped += line.size() + 1) {
      if (skipped > max_skipped_bytes) fail("more than 16 MiB of lines without data");
      if (is_filler(line) || comment_text(line)) continue;
      cells_ = split_cells(line, delimiter_);
      while (cells_.size() > names_.size() && cells_.back().empty()) cells_.pop_back();
      if (cells_.size() == names_.size()) return true;
      fail(fmt::format("{} has {} of the header's {} columns", excerpt(line), cells_.size(),
                       names_.size()));
    }
    return false;
  }

  [[nodiscard]] bool has(std::string_view name) const {
    return std::ranges::count(names_, name) > 0;
  }

  [[nodiscard]] double real(std::string_view name) const {
    const std::optional<double> number = parse_number<double>(cell(name));
    if (number && std::isfinite(*number)) return *number;
    fail(fmt::format("{} is {}, not a finite number", name, excerpt(cell(name))));
  }

  [[nodiscard]] long whole(std::string_view name, double low, double high) const {
    const double number = real(name);
    if (number == std::floor(number) && number >= low && number <= high) return std::lround(number);
    fail(fmt::format("{} is {}, not a whole number from {} to {}", name, excerpt(cell(name)), low,
                     high));
  }

  [[noreturn]] void fail(std::string_view cause) const { lines_.fail(cause); }

 private:
  bool take_header(std::string_view line) {
    for (const char delimiter : {';', ',', '\t', '|', blank_delimiter}) {
      std::vector<std::string> names;
      for (const std::string_view text : split_cells(line, delimiter)) {
        std::string& name = names.emplace_back(trim_cell(text));
        for (char& c : name) c = c >= 'A' && c <= 'Z' ? static_cast<char>(c - 'A' + 'a') : c;
        std::ranges::replace(name, ' ', '_');
      }
      while (!names.empty() && names.back().empty()) names.pop_back();
      if (std::ranges::count(names, "particle") == 0) continue;
      names_ = std::move(names);
      delimiter_ = delimiter;
      header_line_ = lines_.number();
      return true;
    }
    return false;
  }

  [[nodiscard]] std::string_view cell(std::string_view name) const {
    if (const auto count = std::ranges::count(names_, name); count != 1) {
      lines_.fail(header_line_, count == 0 ? fmt::format("the column '{}' is missing", name)
                                           : fmt::format("two columns are named '{}'", name));
    }
    return cells_[static_cast<std::size_t>(std::ranges::find(names_, name) - names_.begin())];
  }

  LineReader lines_;
  std::size_t header_line_ = 0;
  char delimiter_ = ',';
  std::vector<std::string> names_;
  std::vector<std::string_view> cells_;
};

Particle particle_in(const NumberTable& row) {
  Particle particle;
  particle.primary = row.whole("primary", 0, 1) == 1;
  particle.charge = static_cast<int>(row.whole("charge", -1, 1));
  particle.clusters = static_cast<u32>(row.whole("clusters", 0, std::numeric_limits<u32>::max()));
  particle.first = {row.real("x_first"),  row.real("y_first"),  row.real("z_first"),
                    row.real("px_first"), row.real("py_first"), row.real("pz_first")};
  if (particle.clusters > 0 && particle.first.pt() == 0) {
    row.fail("the particle has clusters, but px_first and py_first are 0");
  }
  // Of the birth, QA needs pT and eta only.
  const double eta_first = particle.clusters > 0 ? particle.first.eta() : 0;
  particle.birth.px = row.real("pt");
  particle.birth.pz = particle.birth.px * std::sinh(row.has("eta") ? row.real("eta") : eta_first);
  return particle;
}

void read_particles(LineReader lines, Truth& truth) {
  for (NumberTable table(std::move(lines)); table.next();) {
    const std::size_t expected = truth.particles.size() + 1;
    if (expected > max_particles) table.fail("more particles than the limit of 10 million");
    if (table.real("particle") != static_cast<double>(expected)) {
      table.fail(fmt::format("expected particle {}; they go in order, from 1", expected));
    }
    truth.particles.push_back(particle_in(table));
    truth.bz = table.real("bz");
  }
}

u32 label_in(const NumberTable& row, std::string_view column, const Truth& truth) {
  const auto label = static_cast<u32>(row.whole(column, 0, max_particles));
  if (label <= truth.particles.size()) return label;
  row.fail(fmt::format("{} is {}, but the table of particles has only {}", column, label,
                       truth.particles.size()));
}

void read_labels(LineReader lines, std::size_t clusters, Truth& truth) {
  NumberTable table(std::move(lines));
  const bool has_second = table.has("second");
  while (truth.labels.size() <= clusters && table.next()) {
    truth.labels.push_back(label_in(table, "particle", truth));
    if (has_second) truth.second_labels.push_back(label_in(table, "second", truth));
  }
  if (truth.labels.size() == clusters) return;
  table.fail(fmt::format("there are {} labels than the event's {} clusters; is it another's truth?",
                         truth.labels.size() < clusters ? "fewer" : "more", clusters));
}

/// The second event of one name in a run is "NAME-2", but its files are not.
std::string name_on_disk(const EventEntry& entry) {
  const std::string file = fs::path(entry.file).filename();
  const std::string stem = entry.name.substr(0, entry.name.rfind('-'));
  return file.starts_with(stem + ".") && !file.starts_with(entry.name) ? stem : entry.name;
}

std::optional<std::string> plain_or_packed(const std::string& path) {
  std::error_code ignored;
  for (const std::string& name : {path, path + ".gz"}) {
    if (fs::exists(name, ignored)) return name;
  }
  return {};
}

}  // namespace

std::optional<TruthFiles> find_truth(const EventEntry& entry) {
  if (entry.file.empty() || entry.file == "-") return {};
  for (const char* folder : {"truth", "../truth"}) {
    const std::string stem = fs::path(entry.file).parent_path() / folder / name_on_disk(entry);
    const TruthFiles plain{stem + ".labels.csv", stem + ".particles.csv"};
    const std::optional<std::string> labels = plain_or_packed(plain.labels);
    const std::optional<std::string> particles = plain_or_packed(plain.particles);
    if (labels || particles) {
      return TruthFiles{labels.value_or(plain.labels), particles.value_or(plain.particles)};
    }
  }
  return {};
}

Truth read_truth(const TruthFiles& files, std::size_t clusters) {
  Truth truth;
  read_particles(LineReader::open(files.particles), truth);
  read_labels(LineReader::open(files.labels), clusters, truth);
  return truth;
}

std::optional<double> read_field(const TruthFiles& files) {
  NumberTable table(LineReader::open(files.particles));
  return table.next() ? std::optional(table.real("bz")) : std::nullopt;
}

std::optional<Truth> read_packed_truth(const EventEntry& entry, std::size_t clusters) {
  if (entry.group.empty()) return {};
  const hdf5::EventFile file(entry.file);
  if (!file.has(hdf5::table_path(entry.group, "labels"))) return {};
  // By way of text, so that both forms get the same checks.
  std::string text;
  const auto lines_of = [&](const char* name, std::size_t max_rows) {
    const std::string table = hdf5::table_path(entry.group, name);
    text = csv_text(file.read(table, max_rows));
    return LineReader(memory_bytes(text), file.place(table));
  };
  Truth truth;
  read_particles(lines_of("particles", max_particles), truth);
  read_labels(lines_of("labels", tpc::max_clusters_per_event), clusters, truth);
  return truth;
}

}  // namespace gpureco::standalone::qa
