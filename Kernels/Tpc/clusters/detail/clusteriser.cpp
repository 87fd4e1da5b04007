#include "Kernels/Tpc/clusters/detail/clusteriser.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <deque>
#include <mutex>
#include <thread>

#include "Base/base_settings.hpp"
#include "Base/reconstruction.hpp"
#include "Kernels/Tpc/clusters/detail/columns.hpp"
#include "Kernels/Tpc/clusters/detail/order.hpp"
#include "Kernels/Tpc/clusters/detail/pad_plane.hpp"
#include "Kernels/Tpc/clusters/detail/parts.hpp"
#include "Kernels/Tpc/clusters/detail/step.hpp"

namespace gpureco::tpc::detail {
namespace {

using namespace clusters;

static_assert(highest_adc == max_adc && steps_of_position == position_steps &&
              steps_of_sigma == sigma_steps);

constexpr Setting threshold{
    .key = "clusters.threshold",
    .type = SettingType::real,
    .preset = "6.5",
    .help = "Least sum of a cluster's peak and its highest neighbour, ADC counts",
    .low = 1,
    .high = 2 * max_adc};
constexpr std::array table{threshold};

/// A GPU needs many groups. A processor clears fewer images, and keeps a part in its cache.
Portions portions_for(const Reconstruction& rec) {
  constexpr std::size_t gpu_tile = 8192, cpu_tile = 32768, fewest_tiles = 16, most_tiles = 256;
  if (rec.shape_style() == ShapeStyle::gpu) return {most_tiles * gpu_tile, gpu_tile};
  const auto threads = static_cast<std::size_t>(rec.settings().integer(setting::threads));
  const std::size_t tiles = 2 * (threads != 0 ? threads : std::thread::hardware_concurrency());
  return {std::clamp(tiles, fewest_tiles, most_tiles) * cpu_tile, cpu_tile};
}

constexpr std::size_t fewest_digits_per_cluster = 6;

template <class T>
HostBuffer<const T> share_of(const HostBuffer<const T>& column, const Cut& cut) {
  return {column.owner(), column.span().subspan(cut.begin, cut.end - cut.begin)};
}

void check_lengths(const Digits& digits) {
  const std::array<std::pair<const char*, std::size_t>, 4> columns{
      {{"sector", digits.sector.size()},
       {"row", digits.row.size()},
       {"pad", digits.pad.size()},
       {"time", digits.time.size()}}};
  for (const auto& [name, length] : columns) {
    if (length == digits.size()) continue;
    throw Error(ErrorKind::input, fmt::format("the digits' column {} has {} values, but adc has {}",
                                              name, length, digits.size()));
  }
}

}  // namespace

struct PadGains {
  std::vector<float> scales;
};

struct Clusteriser::State {
  State(Clusteriser& owner, Detector described, Portions sizes)
      : chain(owner), detector(std::move(described)), portions(sizes) {}

  Clusteriser& chain;
  const Detector detector;
  const Portions portions;
  const PadPlane plane = pad_plane_of(detector);
  Condition<float> scales{};

  std::mutex calibrating{};
  std::shared_ptr<const PadGains> newest =
      std::make_shared<PadGains>(PadGains{scales_of(plane, {})});
  std::mutex submitting{};
  std::shared_ptr<const PadGains> in_chain = newest;

  Future<Results> submit(const Digits& digits, const Cut& cut,
                         const std::shared_ptr<const PadGains>& gains,
                         const std::stop_token& stop) {
    const std::lock_guard lock(submitting);
    if (in_chain != gains) chain.set(scales, gains->scales);
    in_chain = gains;
    return chain.submit({{"adc", share_of(digits.adc, cut)},
                         {"sector", share_of(digits.sector, cut)},
                         {"row", share_of(digits.row, cut)},
                         {"pad", share_of(digits.pad, cut)},
                         {"time", share_of(digits.time, cut)},
                         {"part", std::span(&cut.part, 1)}},
                        {.stop = stop});
  }

  /// Nothing if a digit is bad or out of order.
  std::optional<FrameClusters> run_in_order(const Digits& digits, const std::stop_token& stop,
                                            const ClusteriserOptions& options) {
    const auto cuts = cut_into_parts(digits, options.part_digits);
    if (!cuts) return std::nullopt;
    ClusterColumns columns(digits.size() / fewest_digits_per_cluster);
    std::deque<Future<Results>> pending;
    for (auto next = cuts->begin(); next != cuts->end() || !pending.empty(); pending.pop_front()) {
      throw_if_stopped(stop);
      while (next != cuts->end() && pending.size() < chain.max_pending()) {
        pending.push_back(submit(digits, *next++, options.gains, stop));
      }
      const Results results = pending.front().get({}, stop);
      if (results.get<Outcome>("outcome")[0].is_irregular != 0) return std::nullopt;
      columns.append(results.get<ClusterRecord>("clusters"));
      if (options.on_part) options.on_part(results);
    }
    return std::move(columns).finish(digits.readout,
                                     cuts->empty() ? 0 : cuts->front().part.time_origin);
  }
};

SettingsTable clusteriser_settings() { return table; }

Clusteriser::Clusteriser(Reconstruction& rec, const Detector& detector)
    : ChainOf(rec, "clusters", table) {
  validate(detector);
  state_ = std::make_unique<State>(*this, detector, portions_for(rec));
  add_input<u16>("adc");
  for (const char* name : {"sector", "row", "pad"}) add_input<u8>(name, "adc");
  add_input<u32>("time", "adc");
  add_input<Part>("part");
  plan().permanent("pad_plane", std::span(&std::as_const(state_->plane), 1));
  state_->scales = plan().condition<float>("gains", state_->newest->scales);
  const auto least = static_cast<u32>(plan().settings().real(threshold) * int{steps_of_charge});
  add<ClusterStep>("clusterise", state_->plane, least, state_->portions.tile);

  const Digits known = known_digits(state_->plane);
  const Part part = cut_into_parts(known, known.size()).value().front().part;
  prove_with({{"adc", known.adc},
              {"sector", known.sector},
              {"row", known.row},
              {"pad", known.pad},
              {"time", known.time},
              {"part", std::span(&part, 1)}});
}

Clusteriser::~Clusteriser() = default;

void Clusteriser::calibrate(const Calibration& calibration) {
  validate({.field = {}, .correction = {}, .gains = calibration.gains}, state_->detector);
  auto gains = std::make_shared<PadGains>(PadGains{scales_of(state_->plane, calibration.gains)});
  const std::lock_guard lock(state_->calibrating);
  state_->newest = std::move(gains);
}

std::shared_ptr<const PadGains> Clusteriser::gains() const {
  const std::lock_guard lock(state_->calibrating);
  return state_->newest;
}

FrameClusters Clusteriser::run(const Digits& digits, const std::stop_token& stop,
                               const ClusteriserOptions& options) {
  check_pads(state_->detector);
  check_lengths(digits);
  const ClusteriserOptions chosen{
      options.gains ? options.gains : gains(), options.on_part,
      options.part_digits != 0 ? options.part_digits : state_->portions.part};
  if (auto found = state_->run_in_order(digits, stop, chosen)) return *found;
  const Digits sorted = checked_and_sorted(digits, state_->detector, stop);
  if (auto found = state_->run_in_order(sorted, stop, chosen)) return *found;
  throw Error(ErrorKind::device, "the device refused digits that are sound and in order");
}

}  // namespace gpureco::tpc::detail
