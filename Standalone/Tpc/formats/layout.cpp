#include "Standalone/Tpc/formats/layout.hpp"

#include <fmt/core.h>

#include "Standalone/Tpc/formats/columns.hpp"
#include "Standalone/Tpc/formats/placement.hpp"
#include "Standalone/Tpc/formats/truth.hpp"

namespace gpureco::tpc::app {
namespace {

using io::Type;

io::TableFormat any_cluster_format() {
  const auto index = [](const char* name) {
    return io::ColumnFormat{
        .name = name, .type = Type::u16, .optional = true, .advice = [](double) {
          return "which no detector has";
        }};
  };
  return {"clusters",
          {{"x", Type::f32, "cm"},
           {"y", Type::f32, "cm"},
           {"z", Type::f32, "cm"},
           index("sector"),
           index("row")}};
}

/// Whether the last cluster's sector or row lacks the last digits of the one where it lies.
bool last_index_is_cut(const io::Table& table, std::string_view column, const Detector& detector) {
  if (column != "sector" && column != "row") return false;
  Cluster given = clusters_in(table, table.rows() - 1).front();
  Cluster found = {given.x, given.y, given.z, not_given, not_given};
  const auto index = column == "row" ? &Cluster::row : &Cluster::sector;
  const Placement placement(detector);
  return placement.place(found) && !placement.place(given) &&
         std::to_string(found.*index).starts_with(std::to_string(given.*index));
}

/// Another tracker's file needs only the ids.
io::TableFormat track_format() {
  io::TableFormat format{"tracks", {}};
  for (const io::Column& column : fitted_columns({}).columns) {
    format.columns.push_back(
        {.name = column.name, .type = static_cast<Type>(column.values.index()), .optional = true});
  }
  format.columns.push_back({.name = "cluster_ids", .type = Type::list, .low = 0});
  return format;
}

}  // namespace

io::Layout layout() {
  return {any_cluster_format(), track_format(), truth_formats(), {"residuals", "outer"}};
}

io::TableFormat cluster_format(std::shared_ptr<const Detector> detector) {
  io::TableFormat format = any_cluster_format();
  for (io::ColumnFormat& column : format.columns) {
    if (column.type != Type::u16) continue;
    column.high = static_cast<double>(count_of(column.name, *detector) - 1);
    column.advice = [detector, name = column.name](double index) {
      return why_out_of_range(name, index, *detector);
    };
  }
  format.last_row_is_cut = [detector = std::move(detector)](const io::Table& table,
                                                            std::string_view column) {
    return last_index_is_cut(table, column, *detector);
  };
  return format;
}

io::Table cluster_table(std::span<const Cluster> clusters) {
  io::Table table;
  table.columns.push_back(column_of<float>("x", clusters, &Cluster::x));
  table.columns.push_back(column_of<float>("y", clusters, &Cluster::y));
  table.columns.push_back(column_of<float>("z", clusters, &Cluster::z));
  table.columns.push_back(column_of<u16>("sector", clusters, &Cluster::sector));
  table.columns.push_back(column_of<u16>("row", clusters, &Cluster::row));
  return table;
}

io::Table fitted_columns(std::span<const Track> tracks) {
  const auto real = [&](const char* name, float Track::*member) {
    return column_of<float>(name, tracks, member);
  };
  io::Table table{{real("x", &Track::x), real("y", &Track::y), real("z", &Track::z),
                   real("px", &Track::px), real("py", &Track::py), real("pz", &Track::pz),
                   column_of<std::int32_t>("charge", tracks, &Track::charge),
                   real("sigma_q_over_pt", &Track::sigma_q_over_pt), real("chi2", &Track::chi2),
                   column_of<std::int32_t>("ndf", tracks, &Track::ndf),
                   real("alpha", &Track::alpha)}};
  constexpr std::array parameters = {"y", "z", "snp", "tgl", "qpt"};
  for (std::size_t row = 0, element = 0; row < parameters.size(); ++row) {
    for (std::size_t column = 0; column <= row; ++column, ++element) {
      table.columns.push_back(
          column_of<float>(fmt::format("cov_{}_{}", parameters[row], parameters[column]), tracks,
                           [element](const Track& track) { return track.covariance[element]; }));
    }
  }
  return table;
}

io::Table track_table(const Tracks& tracks, const ClusterIds& ids) {
  io::Lists lists;
  for (const Track& track : tracks) {
    for (const u32 index : tracks.cluster_ids(track)) {
      lists.values.push_back(static_cast<std::int32_t>(ids.id_of(index)));
    }
    lists.ends.push_back(static_cast<std::int32_t>(lists.values.size()));
  }
  io::Table table = fitted_columns({tracks.begin(), tracks.end()});
  table.columns.push_back({"cluster_ids", std::move(lists)});
  return table;
}

io::Table residual_table(const Tracks& tracks, const ClusterIds& ids) {
  std::vector<std::int32_t> track_of;
  for (const Track& track : tracks) {
    track_of.insert(track_of.end(), track.cluster_count,
                    static_cast<std::int32_t>(&track - tracks.begin()));
  }
  const std::span all = tracks.results().get<Residual>("residuals");
  const auto real = [&](const char* name, float Residual::*member) {
    return column_of<float>(name, all, member);
  };
  return {{{"track", std::move(track_of)},
           column_of<std::int32_t>("cluster_id", tracks.results().get<u32>("cluster_ids"),
                                   [&](u32 index) { return ids.id_of(index); }),
           column_of<u16>("status", all, &Residual::status),
           column_of<u16>("row", all, &Residual::row),
           real("dy", &Residual::y),
           real("dz", &Residual::z),
           real("sigma_y", &Residual::sigma_y),
           real("sigma_z", &Residual::sigma_z),
           real("fit_sigma_y", &Residual::fit_sigma_y),
           real("fit_sigma_z", &Residual::fit_sigma_z),
           real("slope_y", &Residual::slope_y),
           real("slope_z", &Residual::slope_z),
           real("drift", &Residual::drift)}};
}

std::vector<Cluster> clusters_in(const io::Table& table, std::size_t first) {
  const auto indices = [&](const char* name) {
    return table.find(name) ? table.get<u16>(name) : std::span<const u16>();
  };
  const std::span x = table.get<float>("x"), y = table.get<float>("y"), z = table.get<float>("z");
  const std::span sectors = indices("sector"), rows = indices("row");
  std::vector<Cluster> clusters;
  clusters.reserve(x.size() - first);
  for (std::size_t i = first; i < x.size(); ++i) {
    clusters.push_back({x[i], y[i], z[i], sectors.empty() ? not_given : sectors[i],
                        rows.empty() ? not_given : rows[i]});
  }
  return clusters;
}

}  // namespace gpureco::tpc::app
