// Any bytes give an input error, or events that the tracker can take.
#include <cmath>
#include <cstdlib>

#include "Base/error.hpp"
#include "Standalone/input/csv_events.hpp"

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

}  // namespace
}  // namespace gpureco::standalone

extern "C" int LLVMFuzzerTestOneInput(const char* data, std::size_t size) {
  gpureco::standalone::fuzz_csv({data, size});
  return 0;
}
