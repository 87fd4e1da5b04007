#include "Standalone/Tpc/qa/figures.hpp"

#include <fmt/core.h>

#include <cmath>
#include <nlohmann/json.hpp>

namespace gpureco::tpc::app {
namespace {

using Json = nlohmann::ordered_json;

constexpr std::size_t histogram_bins = 40;
constexpr double histogram_reach = 5;  // In sizes of the error.

struct Figure {
  std::string_view key;
  std::string_view heading;
  double value;  // NaN if there is nothing to take it of.
  u64 out_of;
  bool is_percent = true;
};

Figure rate(std::string_view key, std::string_view heading, u64 part, u64 whole) {
  const double share = static_cast<double>(part) / static_cast<double>(whole);
  return {key, heading, whole == 0 ? std::nan("") : 100 * share, whole};
}

std::array<Figure, 9> figures_of(const Counts& c) {
  return {
      rate("efficiency", "efficiency", c.found_primaries, c.primaries),
      rate("secondaries", "secondaries", c.found_secondaries, c.secondaries),
      rate("clones", "clones", c.matches - c.found_primaries, c.matches),
      rate("fakes", "fakes", c.fakes, c.fakes + c.matched_particles),
      Figure{"pt_resolution", "pT resol.", c.pt_errors.size(), c.pt_errors.count()},
      Figure{"pull", "pull", c.pulls.size(), c.pulls.count(), false},
      rate("completeness", "completeness", c.clusters_on_best_tracks, c.clusters),
      rate("placed", "placed", c.placed, c.found_primaries),
      Figure{"pull_hard", "pull above 1 GeV/c", c.hard_pulls.size(), c.hard_pulls.count(), false}};
}

constexpr std::size_t tabled_figures = 6;  // The others are printed overall only.

bool is_empty(const Counts& c) {
  return c.primaries + c.secondaries + c.fakes + c.matched_particles == 0;
}

std::string value_text(const Figure& figure) {
  if (std::isnan(figure.value)) return "-";
  return fmt::format("{:.2f}{}", figure.value, figure.is_percent ? "%" : "");
}

std::string table_line(std::string_view label, const std::string& findable, const Counts& counts,
                       bool is_heading) {
  std::string line = fmt::format("{:15}{:>9}", label, findable);
  const auto figures = figures_of(counts);
  for (const Figure& figure : std::span(figures).first(tabled_figures)) {
    const std::size_t width = std::max<std::size_t>(figure.heading.size(), 7) + 1;
    line +=
        fmt::format("{:>{}}", is_heading ? std::string(figure.heading) : value_text(figure), width);
  }
  return line + "\n";
}

std::string counts_line(const std::string& label, const Counts& counts) {
  return table_line("  " + label, std::to_string(counts.primaries), counts, false);
}

std::string bin_label(std::span<const double> edges, std::size_t bin) {
  if (bin == 0) return fmt::format("below {}", edges.front());
  if (bin == edges.size()) return fmt::format("from {}", edges.back());
  return fmt::format("{} to {}", edges[bin - 1], edges[bin]);
}

std::string binned_table(std::string_view title, std::span<const double> edges,
                         std::span<const Counts> bins) {
  std::string text = table_line(title, "findable", {}, true);
  for (std::size_t bin = 0; bin < bins.size(); ++bin) {
    if (!is_empty(bins[bin])) text += counts_line(bin_label(edges, bin), bins[bin]);
  }
  return text;
}

Json counts_json(const Counts& counts) {
  Json json;
  for (const Figure& figure : figures_of(counts)) json[figure.key] = figure.value;
  for (const Figure& figure : figures_of(counts)) json["out_of"][figure.key] = figure.out_of;
  return json;
}

Json bins_json(std::span<const double> edges, std::span<const Counts> bins) {
  Json json = Json::array();
  for (std::size_t bin = 0; bin < bins.size(); ++bin) {
    json.push_back({{"from", bin == 0 ? Json() : Json(edges[bin - 1])},
                    {"to", bin == edges.size() ? Json() : Json(edges[bin])}});
    json.back().update(counts_json(bins[bin]));
  }
  return json;
}

Json histogram_json(const Errors& errors, double reach) {
  return {{"from", -reach}, {"to", reach}, {"counts", errors.histogram(reach, histogram_bins)}};
}

}  // namespace

std::string to_text(const Tally& tally, std::size_t events_done, Findable findable) {
  if (tally.events == 0)
    return fmt::format("{:12}none: no event that was reconstructed in this run has usable truth\n",
                       "QA");
  std::string text = binned_table("pT, GeV/c", pt_edges, tally.by_pt) +
                     binned_table("eta", eta_edges, tally.by_eta) +
                     table_line("Overall", std::to_string(tally.all.primaries), tally.all, false);
  const auto figures = figures_of(tally.all);
  for (const Figure& figure : std::span(figures).subspan(tabled_figures)) {
    text += fmt::format("{} {} {}", &figure == &figures[tabled_figures] ? " " : ",", figure.heading,
                        value_text(figure));
  }
  return text +
         fmt::format(
             "\n  {} tracks in {} of {} events. Findable: pT > {} GeV/c, {} clusters or more\n",
             tally.tracks, tally.events, events_done, min_findable_pt, findable.clusters);
}

Json to_json(const Tally& tally, Findable findable) {
  Json json = {{"events", tally.events},
               {"events_without_truth", tally.events_without_truth},
               {"events_with_bad_truth", tally.events_with_bad_truth}};
  if (tally.events == 0) return json;
  json["findable_clusters"] = findable.clusters;
  json["found_clusters"] = findable.found_clusters;
  json["tracks"] = tally.tracks;
  json.update(counts_json(tally.all));
  json["by_pt"] = bins_json(pt_edges, tally.by_pt);
  json["by_eta"] = bins_json(eta_edges, tally.by_eta);
  const double pt_reach = std::fmax(std::ceil(histogram_reach * tally.all.pt_errors.size()), 1);
  json["pt_errors"] = histogram_json(tally.all.pt_errors, pt_reach);
  json["pulls"] = histogram_json(tally.all.pulls, histogram_reach);
  return json;
}

}  // namespace gpureco::tpc::app
