#include "Kernels/Tpc/tracking.hpp"

#include <array>

#include "Kernels/Tpc/detail/known_event.hpp"
#include "Kernels/Tpc/find/steps.hpp"
#include "Kernels/Tpc/fit/steps.hpp"
#include "Kernels/Tpc/grid/steps.hpp"
#include "Kernels/Tpc/merge/steps.hpp"

namespace gpureco::tpc {
namespace {

using detail::Parameters;

/// Of a particle with pT = 1 GeV/c in a field of 1 T, 1/cm.
constexpr double curvature_per_tesla = 0.00299792458;

constexpr Setting bz{.key = "tpc.bz",
                     .type = SettingType::real,
                     .preset = "0.5",
                     .help = "Magnetic field along z, tesla",
                     .low = -10,
                     .high = 10,
                     .option = "bz"};
constexpr Setting mass{.key = "tpc.mass",
                       .type = SettingType::real,
                       .preset = "0.13957",
                       .help = "Particle mass for scattering and energy loss, GeV/c^2",
                       .low = 0.0005,
                       .high = 10};
constexpr Setting search_chi2{.key = "tpc.search_chi2",
                              .type = SettingType::real,
                              .preset = "30",
                              .help = "Largest chi2 of a cluster that a track takes",
                              .low = 4,
                              .high = 100};
constexpr Setting outlier_chi2{.key = "tpc.outlier_chi2",
                               .type = SettingType::real,
                               .preset = "16",
                               .help = "Largest chi2 of a cluster that the fit uses",
                               .low = 4,
                               .high = 1e6};
constexpr Setting merge_chi2{.key = "tpc.merge_chi2",
                             .type = SettingType::real,
                             .preset = "30",
                             .help = "Largest chi2 between two pieces of one track",
                             .low = 0,
                             .high = 1000};
constexpr Setting max_holes{.key = "tpc.max_holes",
                            .type = SettingType::integer,
                            .preset = "6",
                            .help = "Pad rows without a cluster that a track may cross at once",
                            .low = 0,
                            .high = 64};
constexpr Setting min_clusters{.key = "tpc.min_clusters",
                               .type = SettingType::integer,
                               .preset = "15",
                               .help = "Fewest clusters of a track",
                               .low = 8,
                               .high = 10000};
constexpr std::array table{bz,         mass,      search_chi2, outlier_chi2,
                           merge_chi2, max_holes, min_clusters};

/// Hands `take` the member of Parameters that each setting stands for, with its value.
template <class Take>
void for_each_parameter(const Settings& settings, const Take& take) {
  const auto real = [&](const Setting& setting, float Parameters::*member, double factor = 1) {
    take(setting, member, static_cast<float>(settings.real(setting) * factor));
  };
  const auto integer = [&](const Setting& setting, u32 Parameters::*member) {
    take(setting, member, static_cast<u32>(settings.integer(setting)));
  };
  real(bz, &Parameters::field, -curvature_per_tesla);
  real(mass, &Parameters::mass);
  real(search_chi2, &Parameters::search_chi2);
  real(outlier_chi2, &Parameters::outlier_chi2);
  real(merge_chi2, &Parameters::merge_chi2);
  integer(max_holes, &Parameters::max_holes);
  integer(min_clusters, &Parameters::min_clusters);
}

Parameters parameters_from(const Settings& settings) {
  Parameters parameters{};
  for_each_parameter(settings,
                     [&](const Setting&, auto member, auto value) { parameters.*member = value; });
  return parameters;
}

}  // namespace

SettingsTable tracking_settings() { return table; }

Tracks::Tracks(Results results)
    : results_(std::move(results)),
      tracks_(results_.get<Track>("tracks")),
      cluster_ids_(results_.get<u32>("cluster_ids")) {}

Caps Tracks::caps() const {
  const detail::Counters& counters = results_.get<detail::Counters>("counters")[0];
  return {counters.capped_links, counters.capped_searches, counters.capped_matches};
}

Tracking::Tracking(Reconstruction& rec, const Detector& detector)
    : ChainOf(rec, "tpc", "clusters", table) {
  validate(detector);
  const detail::Geometry geometry = detail::geometry_of(detector);
  plan().load(detail::kernels::module());
  plan().permanent("geometry", std::span(&geometry, 1));
  parameters_ = plan().constant("parameters", parameters_from(plan().settings()));
  add<detail::GridStep>("grid", geometry);
  add<detail::FindStep>("find", geometry);
  add<detail::SelectStep>("select", geometry);
  add<detail::MergeStep>("merge", geometry);
  add<detail::AssembleStep>("assemble", geometry);
  add<detail::FitStep>("fit", geometry);
  prove_with({{"clusters", detail::known_event(detector, value(parameters_).field)}});
}

void Tracking::change(std::string_view key, std::string_view value) {
  Settings settings;
  settings.set(key, value).check(std::array{tracking_settings()});
  for_each_parameter(settings, [&](const Setting& setting, auto member, auto number) {
    if (setting.key == key) change_setting(key, value, parameters_.member(member), number);
  });
}

}  // namespace gpureco::tpc
