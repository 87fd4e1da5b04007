// From CSV text in memory to clusters that are ready for the tracker: parsing, the check against
// the geometry and the search for duplicates.
#include <benchmark/benchmark.h>
#include <fmt/core.h>

#include <algorithm>

#include "Standalone/Io/detail/csv/reader.hpp"
#include "Standalone/Tpc/formats/layout.hpp"
#include "Standalone/Tpc/simulation/simulation.hpp"

namespace gpureco::tpc::app {
namespace {

void parse(benchmark::State& state, const char* header, const char* row_format, char decimal_mark) {
  const auto run3 = std::make_shared<const Detector>(detector("alice-run3"));
  const io::TableFormat format = cluster_format(run3);
  const io::detail::ReadOptions options;
  static const SimulatedEvent event = simulate(*run3, {.particles = 2000}, 1);
  std::string text = header;
  for (const Cluster& c : event.clusters) {
    text += fmt::format(fmt::runtime(row_format), c.x, c.y, c.z, c.sector, c.row);
  }
  std::ranges::replace(text, '.', decimal_mark);
  for ([[maybe_unused]] auto round : state) {
    io::detail::CsvReader reader({io::detail::memory_bytes(text), ""}, format, options);
    const Prepared read = prepare_event(reader.read_all(event.clusters.size()), *run3);
    if (read.rows() != event.clusters.size()) state.SkipWithError("clusters were lost");
  }
  state.SetBytesProcessed(state.iterations() * std::ssize(text));
  state.SetItemsProcessed(state.iterations() * std::ssize(event.clusters));
}

BENCHMARK_CAPTURE(parse, plain, "x,y,z,sector,row\n", "{:.4f},{:.4f},{:.4f},{},{}\n", '.');
BENCHMARK_CAPTURE(parse, decimal_commas, "x;y;z;sector;row\r\n", "{:.4f};{:.4f};{:.4f};{};{}\r\n",
                  ',');
BENCHMARK_CAPTURE(parse, aligned, "x y z sector row\n", "{:10.4f}{:10.4f}{:10.4f}{:4}{:4}\n", '.');
BENCHMARK_CAPTURE(parse, without_rows, "x,y,z\n", "{:.4f},{:.4f},{:.4f}\n", '.');
BENCHMARK_CAPTURE(parse, quoted, "x,y,z,sector,row\n",
                  "\"{:.4f}\",\"{:.4f}\",\"{:.4f}\",\"{}\",\"{}\"\n", '.');

}  // namespace
}  // namespace gpureco::tpc::app
