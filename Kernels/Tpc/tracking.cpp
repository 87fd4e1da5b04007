#include "Kernels/Tpc/tracking.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <array>

#include "Kernels/Tpc/detail/known_event.hpp"
#include "Kernels/Tpc/detail/maps.hpp"
#include "Kernels/Tpc/detail/slice_tracking.hpp"
#include "Kernels/Tpc/find/steps.hpp"
#include "Kernels/Tpc/fit/steps.hpp"
#include "Kernels/Tpc/grid/steps.hpp"
#include "Kernels/Tpc/merge/steps.hpp"
#include "Kernels/Tpc/refit/steps.hpp"
#include "Kernels/Tpc/timing/steps.hpp"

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
constexpr Setting cosmics{.key = "tpc.cosmics",
                          .type = SettingType::flag,
                          .preset = "false",
                          .help =
                              "Tracks come from above, and may pass through the whole detector, as "
                              "cosmics and laser beams do"};
constexpr Setting refit{.key = "tpc.refit",
                        .type = SettingType::flag,
                        .preset = "false",
                        .help = "Also give each cluster's residuals and each track's outer end",
                        .option = "refit"};
constexpr std::array table{bz,        mass,         search_chi2, outlier_chi2, merge_chi2,
                           max_holes, min_clusters, cosmics,     refit};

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
  take(cosmics, &Parameters::are_cosmics, static_cast<u32>(settings.flag(cosmics)));
}

Parameters parameters_from(const Settings& settings) {
  Parameters parameters{};
  for_each_parameter(settings,
                     [&](const Setting&, auto member, auto value) { parameters.*member = value; });
  return parameters;
}

const Results& with_refit(const Results& results) {
  if (results.settings().flag(refit)) return results;
  throw Error(ErrorKind::usage, "residuals and outer ends need the setting tpc.refit = true");
}

}  // namespace

SettingsTable tracking_settings() { return table; }

Tracks::Tracks(Results results)
    : results_(std::move(results)),
      tracks_(results_.get<Track>("tracks")),
      cluster_ids_(results_.get<u32>("cluster_ids")) {}

std::span<const Track> Tracks::outer_ends() const {
  return with_refit(results_).get<Track>("outer_ends");
}

std::span<const Residual> Tracks::residuals(const Track& track) const {
  const std::span all = with_refit(results_).get<Residual>("residuals");
  return all.subspan(track.first_cluster, track.cluster_count);
}

Caps Tracks::caps() const {
  const auto [links, searches, matches] = results_.get<detail::Capped>("capped")[0];
  return {links, searches, matches};
}

namespace detail {

/// What the chains of events and of slices have in common.
class Tracker {
 public:
  Tracker(Chain& chain, Plan plan, const Detector& detector, ReadoutKind readout)
      : detector_(detector) {
    validate(detector);
    const Geometry geometry = geometry_of(detector, readout);
    plan.load(kernels::module());
    plan.permanent("geometry", std::span(&geometry, 1));
    parameters_ = plan.constant("parameters", parameters_from(plan.settings()));
    maps_ = plan.condition<MapWord>("maps", maps_of({}, detector).words);
    const bool is_continuous = readout == ReadoutKind::continuous;
    if (is_continuous) {
      chain.add<FrameGridStep>("grid", geometry);
    } else {
      chain.add<EventGridStep>("grid", geometry);
    }
    chain.add<FindStep>("find", geometry);
    chain.add<SelectStep>("select", geometry);
    chain.add<MergeStep>("merge", geometry);
    chain.add<AssembleStep>("assemble", geometry);
    if (is_continuous) chain.add<PlaceStep>("place", geometry);
    chain.add<FitStep>("fit", geometry);
    if (is_continuous) {
      chain.add<TimeStep>("time", geometry);
      chain.add<DedxStep>("dedx", geometry);
    }
    if (plan.settings().flag(tpc::refit)) chain.add<RefitStep>("refit", geometry);
  }

  [[nodiscard]] float field(const Chain& chain) const { return chain.value(parameters_).field; }

  /// Hands `record` the constant that the setting stands for, and its new value.
  template <class Record>
  void change(std::string_view key, std::string_view value, const Record& record) const {
    Settings settings;
    settings.set(key, value).check(std::array{tracking_settings()});
    if (key == tpc::refit.key) {
      throw Error(ErrorKind::usage, "tpc.refit adds a step, so set it before the chain is made");
    }
    for_each_parameter(settings, [&](const Setting& setting, auto member, auto number) {
      if (setting.key == key) record(parameters_.member(member), number);
    });
  }

  template <class TrackingChain>
  void calibrate(TrackingChain& chain, const TrackerMaps& maps) const {
    if (maps.bz) chain.change(bz.key, fmt::format("{}", *maps.bz));
    chain.set(maps_, maps.words);
    chain.set(parameters_.member(&Parameters::bending), maps.bending);
  }

  [[nodiscard]] const Detector& detector() const { return detector_; }

 private:
  Detector detector_;
  Constant<Parameters> parameters_;
  Condition<MapWord> maps_;
};

namespace {

/// Gives `take` the inputs of the chain.
template <class Take>
auto with_inputs(const FrameClusters& clusters, float first_time, float last_time,
                 const Take& take) {
  const std::array slice{
      Slice{first_time, last_time, static_cast<float>(clusters.readout.bin_length())}};
  return take({{"row", clusters.row},
               {"sector", clusters.sector},
               {"pad", clusters.pad},
               {"time", clusters.time},
               {"sigma_pad", clusters.sigma_pad},
               {"sigma_time", clusters.sigma_time},
               {"q_total", clusters.q_total},
               {"slice", slice}});
}

}  // namespace

SliceTracking::SliceTracking(Reconstruction& rec, const Detector& detector)
    : ChainOf(rec, "tpc", table) {
  add_input<u8>("row");
  add_input<u8>("sector", "row");
  add_input<float>("pad", "row");
  add_input<float>("time", "row");
  add_input<float>("sigma_pad", "row");
  add_input<float>("sigma_time", "row");
  add_input<u16>("q_total", "row");
  add_input<Slice>("slice");
  tracker_ = std::make_shared<const Tracker>(*this, plan(), detector, ReadoutKind::continuous);
  const FrameClusters known = known_frame(detector, tracker_->field(*this));
  with_inputs(known, 0, std::ranges::max(known.time),
              [&](std::initializer_list<NamedInput> inputs) { prove_with(inputs); });
}

void SliceTracking::calibrate(const TrackerMaps& maps) { tracker_->calibrate(*this, maps); }

void SliceTracking::change(std::string_view key, std::string_view value) {
  tracker_->change(key, value, [&](const auto& constant, auto number) {
    change_setting(key, value, constant, number);
  });
}

Future<Results> SliceTracking::submit(const FrameClusters& clusters, float first_time,
                                      float last_time, const SubmitOptions& options) {
  const double bin_length = clusters.readout.bin_length();
  const double drifts = (last_time - first_time) * bin_length / tracker_->detector().drift_length;
  if (!(bin_length > 0 && drifts >= 0 && drifts <= longest_slice + 1)) {
    throw Error(
        ErrorKind::input,
        fmt::format(
            "a slice from bin {} to bin {}, at {} cm a bin, is not from 0 to {} drift times long",
            first_time, last_time, bin_length, longest_slice));
  }
  return with_inputs(
      clusters, first_time, last_time,
      [&](std::initializer_list<NamedInput> inputs) { return ChainOf::submit(inputs, options); });
}

}  // namespace detail

Tracking::Tracking(Reconstruction& rec, const Detector& detector)
    : ChainOf(rec, "tpc", "clusters", table),
      tracker_(std::make_shared<const detail::Tracker>(*this, plan(), detector,
                                                       detail::ReadoutKind::triggered)) {
  prove_with({{"clusters", detail::known_event(detector, tracker_->field(*this))}});
}

void Tracking::calibrate(const Calibration& calibration) {
  tracker_->calibrate(*this, detail::maps_of(calibration, tracker_->detector()));
}

void Tracking::change(std::string_view key, std::string_view value) {
  tracker_->change(key, value, [&](const auto& constant, auto number) {
    change_setting(key, value, constant, number);
  });
}

}  // namespace gpureco::tpc
