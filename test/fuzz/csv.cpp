// Any bytes give an input error, or events that the tracker can take.
#include <cmath>
#include <cstdlib>

#include "Standalone/Io/detail/csv/events.hpp"
#include "Standalone/Io/detail/csv/narrowing.hpp"
#include "Standalone/Io/detail/csv/reader.hpp"
#include "Standalone/Io/detail/csv/writer.hpp"
#include "Standalone/Tpc/formats/layout.hpp"

namespace gpureco::tpc::app {
namespace {

using namespace io::detail;

void check_event(const io::Source& source, const Detector& detector) {
  if (source.name.find('/') != std::string::npos) std::abort();
  const Prepared event = prepare_event(source.read(), detector);
  for (u32 i = 0; i < event.clusters.size(); ++i) {
    const Cluster& c = event.clusters[i];
    if (!std::isfinite(c.x + c.y + c.z) || c.sector >= 2 * detector.sectors ||
        c.row >= detector.rows.size() || event.ids.id_of(i) >= event.rows()) {
      std::abort();
    }
  }
}

void fuzz_events(std::string_view bytes) try {
  static const auto run3 = std::make_shared<const Detector>(detector("alice-run3"));
  static const ReadOptions options{.layout = {cluster_format(run3), {}}};
  for (const io::Source& source : csv_events({memory_bytes(bytes), "in.csv"}, "in", options)) {
    check_event(source, *run3);
  }
} catch (const Error& error) {
  if (!std::string_view(error.what()).starts_with("in.csv")) std::abort();
}

/// As `convert` reads a table: any bytes, and then what it writes of them.
void fuzz_table(std::string text, const io::TableFormat& format) try {
  const ReadOptions options;
  for (int round = 0; round < 2; ++round) {
    CsvReader reader({memory_bytes(text), "in.csv"}, format, options);
    reader.keep_others();
    io::Table table = reader.read_all();
    choose_types(table, format);
    text = csv_text(table);
  }
} catch (const Error& error) {
  if (!std::string_view(error.what()).starts_with("in.csv")) std::abort();
}

}  // namespace
}  // namespace gpureco::tpc::app

extern "C" int LLVMFuzzerTestOneInput(const char* data, std::size_t size) {
  namespace app = gpureco::tpc::app;
  static const gpureco::io::Layout layout = app::layout();
  app::fuzz_events({data, size});
  for (const auto* format : {&layout.input, &layout.output, &layout.truth.front()}) {
    app::fuzz_table({data, size}, *format);
  }
  return 0;
}
