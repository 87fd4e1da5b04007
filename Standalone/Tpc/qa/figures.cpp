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
  std::string_view unit = "%";
  int digits = 2;
};

Figure rate(std::string_view key, std::string_view heading, u64 part, u64 whole) {
  const double share = static_cast<double>(part) / static_cast<double>(whole);
  return {key, heading, whole == 0 ? std::nan("") : 100 * share, whole};
}

std::array<Figure, 9> figures_of(const Counts& c) {
  return {rate("efficiency", "efficiency", c.found_primaries, c.primaries),
          rate("secondaries", "secondaries", c.found_secondaries, c.secondaries),
          rate("clones", "clones", c.matches - c.found_primaries, c.matches),
          rate("fakes", "fakes", c.fakes, c.fakes + c.matched_particles),
          Figure{"pt_resolution", "pT resol.", c.pt_errors.size(), c.pt_errors.count()},
          Figure{"pull", "pull", c.pulls.size(), c.pulls.count(), ""},
          rate("completeness", "completeness", c.clusters_on_best_tracks, c.clusters),
          rate("placed", "placed", c.placed, c.found_primaries),
          Figure{"pull_hard", "pull above 1 GeV/c", c.hard_pulls.size(), c.hard_pulls.count(), ""}};
}

std::array<Figure, 4> cluster_figures(const ClusterCounts& c) {
  return {rate("cluster_efficiency", "efficiency", c.found, c.crossings),
          rate("cluster_fakes", "fakes", c.clusters - c.found, c.clusters),
          Figure{"y_resolution", "resolution in y", c.y_errors.size(), c.found, " cm", 3},
          Figure{"z_resolution", "in z", c.z_errors.size(), c.found, " cm", 3}};
}

std::array<Figure, 3> time_figures(const FrameCounts& f) {
  const u64 timed = f.time_errors.count();
  return {Figure{"time_error", "error", f.time_errors.size(), timed, " bins"},
          Figure{"time_resolution", "without the vertices' z", f.pointing_errors.size(), timed,
                 " bins"},
          rate("in_window", "in the window", f.in_window, timed)};
}

std::array<Figure, 3> dedx_figures(const FrameCounts& f) {
  const auto width = [](const Errors& values) {
    return (values.size((1 + one_sigma) / 2) - values.size((1 - one_sigma) / 2)) / 2;
  };
  const double pion = f.pion_dedx.size(0.5), electron = f.electron_dedx.size(0.5);
  const double separation = 2 * (electron - pion) / (width(f.pion_dedx) + width(f.electron_dedx));
  const u64 electrons = f.electron_dedx.count();
  return {
      Figure{"dedx_resolution", "resolution", 100 * width(f.pion_dedx) / pion, f.pion_dedx.count()},
      Figure{"dedx_plateau", "electrons over pions", electron / pion, electrons, ""},
      Figure{"dedx_separation", "apart by", separation, electrons, " widths", 1}};
}

constexpr std::size_t tabled_figures = 6;  // The others are printed overall only.

bool is_empty(const Counts& c) {
  return c.primaries + c.secondaries + c.fakes + c.matched_particles == 0;
}

std::string value_text(const Figure& figure) {
  if (!std::isfinite(figure.value)) return "-";
  return fmt::format("{:.{}f}{}", figure.value, figure.digits, figure.unit);
}

std::string figures_line(std::string_view label, std::span<const Figure> figures) {
  std::string line(label);
  for (const Figure& figure : figures) {
    line += fmt::format("{}{} {}", &figure == figures.data() ? "" : ", ", figure.heading,
                        value_text(figure));
  }
  return line + "\n";
}

std::string frame_text(const Tally& tally) {
  std::string text;
  if (tally.frames.count == 0) return text;
  if (tally.tracks > 0) text += figures_line("Time           ", time_figures(tally.frames));
  if (tally.tracks > 0) text += figures_line("dE/dx          ", dedx_figures(tally.frames));
  if (tally.clusters.crossings + tally.clusters.clusters > 0) {
    text += figures_line("Clusters       ", cluster_figures(tally.clusters));
  }
  return text;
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

void add_figures(Json& json, std::span<const Figure> figures) {
  for (const Figure& figure : figures) json[figure.key] = figure.value;
  for (const Figure& figure : figures) json["out_of"][figure.key] = figure.out_of;
}

Json bins_json(std::span<const double> edges, std::span<const Counts> bins) {
  Json json = Json::array();
  for (std::size_t bin = 0; bin < bins.size(); ++bin) {
    json.push_back({{"from", bin == 0 ? Json() : Json(edges[bin - 1])},
                    {"to", bin == edges.size() ? Json() : Json(edges[bin])}});
    add_figures(json.back(), figures_of(bins[bin]));
  }
  return json;
}

Json histogram_json(const Errors& errors, double reach) {
  return {{"from", -reach}, {"to", reach}, {"counts", errors.histogram(reach, histogram_bins)}};
}

/// Its reach is a whole number of `step`.
Json fitted_histogram_json(const Errors& errors, double step) {
  return histogram_json(errors,
                        step * std::fmax(std::ceil(histogram_reach * errors.size() / step), 1));
}

void add_frame_json(Json& json, const Tally& tally) {
  add_figures(json, time_figures(tally.frames));
  add_figures(json, dedx_figures(tally.frames));
  add_figures(json, cluster_figures(tally.clusters));
  json["time_errors"] = fitted_histogram_json(tally.frames.pointing_errors, 1);
  json["y_errors"] = fitted_histogram_json(tally.clusters.y_errors, 0.05);
  json["z_errors"] = fitted_histogram_json(tally.clusters.z_errors, 0.05);
}

}  // namespace

std::string to_text(const Tally& tally, std::size_t events_done, Findable findable) {
  if (tally.events == 0)
    return fmt::format("{:12}none: no event that was reconstructed in this run has usable truth\n",
                       "QA");
  if (tally.frames.count > 0 && tally.tracks == 0 && is_empty(tally.all)) return frame_text(tally);
  const auto figures = figures_of(tally.all);
  return binned_table("pT, GeV/c", pt_edges, tally.by_pt) +
         binned_table("eta", eta_edges, tally.by_eta) +
         table_line("Overall", std::to_string(tally.all.primaries), tally.all, false) +
         figures_line("  ", std::span(figures).subspan(tabled_figures)) +
         fmt::format("  {} tracks in {} of {} {}. Findable: pT > {} GeV/c, {} clusters or more\n",
                     tally.tracks, tally.events, events_done,
                     tally.frames.count > 0 ? "frames" : "events", min_findable_pt,
                     findable.clusters) +
         frame_text(tally);
}

Json to_json(const Tally& tally, Findable findable) {
  Json json = {{"events", tally.events},
               {"events_without_truth", tally.events_without_truth},
               {"events_with_bad_truth", tally.events_with_bad_truth}};
  if (tally.events == 0) return json;
  json["findable_clusters"] = findable.clusters;
  json["found_clusters"] = findable.found_clusters;
  json["tracks"] = tally.tracks;
  add_figures(json, figures_of(tally.all));
  json["by_pt"] = bins_json(pt_edges, tally.by_pt);
  json["by_eta"] = bins_json(eta_edges, tally.by_eta);
  json["pt_errors"] = fitted_histogram_json(tally.all.pt_errors, 1);
  json["pulls"] = histogram_json(tally.all.pulls, histogram_reach);
  if (tally.frames.count > 0) add_frame_json(json, tally);
  return json;
}

}  // namespace gpureco::tpc::app
