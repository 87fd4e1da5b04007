// Any bytes give an input error, or events that the tracker can take.
#include <cmath>
#include <cstdlib>

#include "Base/error.hpp"
#include "Standalone/input/csv_tables.hpp"

namespace gpureco::standalone {
namespace {

void check_event(const EventEntry& entry, const tpc::Detector& detector) {
  if (entry.name.find('/') != std::string::npos) std::abort();
  const InputEvent event = entry.load();
  for (u32 i = 0; i < event.clusters.size(); ++i) {
    const tpc::Cluster& c = event.clusters[i];
    if (!std::isfinite(c.x + c.y + c.z) || c.sector >= 2 * detector.sectors ||
        c.row >= detector.rows.size() || event.ids.id_of(i) >= event.rows()) {
      std::abort();
    }
  }
}

void fuzz_csv(std::string_view bytes) try {
  static const InputOptions options = {
      std::make_shared<const tpc::Detector>(tpc::detector("alice-run3"))};
  for (const EventEntry& entry : csv_events({memory_bytes(bytes), "in.csv"}, "in", options)) {
    check_event(entry, *options.detector);
  }
} catch (const Error& error) {
  if (!std::string_view(error.what()).starts_with("in.csv")) std::abort();
}

/// The readers of `convert`, on any bytes and on what it writes of them.
template <class Read>
void fuzz_table(std::string_view bytes, const Read& read) {
  std::string text;
  try {
    text = csv_text(read(LineReader(memory_bytes(bytes), "in.csv")));
    text = csv_text(read(LineReader(memory_bytes(text), "in.csv")));
  } catch (const Error& error) {
    if (!std::string_view(error.what()).starts_with("in.csv")) std::abort();
  }
}

Table first_cluster_table(LineReader lines) {
  return read_cluster_tables(std::move(lines), "in", {}).front().table;
}

}  // namespace
}  // namespace gpureco::standalone

extern "C" int LLVMFuzzerTestOneInput(const char* data, std::size_t size) {
  namespace app = gpureco::standalone;
  app::fuzz_csv({data, size});
  for (const auto read : {app::first_cluster_table, app::read_track_table, app::read_truth_table}) {
    app::fuzz_table({data, size}, read);
  }
  return 0;
}
