#include "Kernels/Tpc/detail/known_event.hpp"

#include <algorithm>
#include <cmath>
#include <numbers>
#include <random>

namespace gpureco::tpc::detail {
namespace {

/// From the beam line. Only the bits of the answer matter, so it meets no material.
struct Helix {
  double curvature;
  double azimuth;
  double tan_lambda;
};

class EventMaker {
 public:
  explicit EventMaker(const Detector& detector)
      : detector_(detector),
        sector_angle_(2 * std::numbers::pi / detector.sectors),
        first_angle_(detector.first_sector_angle * std::numbers::pi / 180) {}

  /// In [-1, 1].
  double noise() { return 2 * static_cast<double>(random_()) / std::minstd_rand::max() - 1; }

  /// Where the helix crosses a row, on its way out or back, if it does.
  void add_crossing(const Helix& helix, std::size_t row, bool is_back, double scatter) {
    constexpr double steepest = 0.95;
    constexpr int iterations = 4;
    const double x = detector_.rows[row].x;
    double radius = x;
    double turn = 0;
    double sector = 0;
    double off_axis = 0;
    for (int i = 0; i < iterations; ++i, radius = x / std::cos(off_axis)) {
      const double sine = helix.curvature * radius / 2;
      if (std::abs(sine) > steepest) return;
      turn = is_back ? std::copysign(std::numbers::pi, sine) - std::asin(sine) : std::asin(sine);
      sector = std::round((helix.azimuth + turn - first_angle_) / sector_angle_);
      off_axis = helix.azimuth + turn - first_angle_ - sector * sector_angle_;
    }
    const double path = turn == 0 ? radius : 2 * turn / helix.curvature;
    add(static_cast<int>(sector), row,
        x * std::tan(off_axis) + scatter * detector_.error_y.base * noise(),
        path * helix.tan_lambda + scatter * detector_.error_z.base * noise());
  }

  /// Now and then a cluster is an outlier.
  void add_rows(const Helix& helix, std::size_t first, std::size_t end, bool is_back = false) {
    for (std::size_t row = first; row < std::min(end, detector_.rows.size()); ++row)
      add_crossing(helix, row, is_back, clusters.size() % 50 == 0 ? 20 : 1.5);
  }

  /// y and z are in the sector's frame.
  void add(int sector, std::size_t row, double y, double z) {
    const PadRow& pad_row = detector_.rows[row];
    if (std::abs(y) > pad_row.half_width() || std::abs(z) > detector_.drift_length) return;
    const auto sectors = static_cast<int>(detector_.sectors);
    const double cosine = std::cos(first_angle_ + sector * sector_angle_);
    const double sine = std::sin(first_angle_ + sector * sector_angle_);
    clusters.push_back(
        {static_cast<float>(pad_row.x * cosine - y * sine),
         static_cast<float>(pad_row.x * sine + y * cosine), static_cast<float>(z),
         static_cast<u16>((sector % sectors + sectors) % sectors + (z < 0 ? sectors : 0)),
         static_cast<u16>(row)});
  }

  std::vector<Cluster> clusters;

 private:
  const Detector& detector_;
  const double sector_angle_;
  const double first_angle_;
  std::minstd_rand random_;  // NOLINT(cert-msc32-c,cert-msc51-cpp): always the same event.
};

}  // namespace

std::vector<Cluster> known_event(const Detector& detector, float field) {
  constexpr int crowd = 150;
  constexpr std::size_t gap = 10;
  constexpr std::size_t short_tracks = 12;
  constexpr std::size_t short_rows = 36;
  const std::size_t rows = detector.rows.size();
  EventMaker maker(detector);
  for (int i = 0; i < crowd; ++i) {
    maker.add(0, rows / 3, detector.rows[rows / 3].pad_width * (3 + maker.noise() / 4),
              detector.drift_length * (0.3 + maker.noise() / 1000));
  }
  const double steepest = 0.8 * detector.drift_length / detector.rows.back().x;
  const auto any_helix = [&] {
    return Helix{3 * field * maker.noise(), std::numbers::pi * maker.noise(),
                 steepest * maker.noise()};
  };
  const Helix broken = any_helix();
  maker.add_rows(broken, 0, rows / 2);
  maker.add_rows(broken, rows / 2 + gap, rows);
  const Helix curler{1.8 / detector.rows[rows / 2].x, 1, steepest / 4};
  if (field != 0) {
    maker.add_rows(curler, 0, rows);
    maker.add_rows(curler, 0, rows, true);
  }
  for (std::size_t track = 0; track < short_tracks; ++track) {
    const std::size_t first = (rows - std::min(rows, short_rows)) * track / short_tracks;
    maker.add_rows(any_helix(), first, first + short_rows);
  }
  return std::move(maker.clusters);
}

FrameClusters known_frame(const Detector& detector, float field) {
  const Readout readout;
  std::vector<u8> sectors;
  std::vector<u8> rows;
  std::vector<float> pads;
  std::vector<float> times;
  std::vector<float> sigmas;
  std::vector<u16> charges;
  for (const Cluster& cluster : known_event(detector, field)) {
    const double alpha =
        (detector.first_sector_angle / 180.0 + 2.0 * cluster.sector / detector.sectors) *
        std::numbers::pi;
    const double y = (cluster.y * std::cos(alpha) - cluster.x * std::sin(alpha)) *
                     (cluster.sector < detector.sectors ? 1 : -1);
    const PadRow& row = detector.rows[cluster.row];
    sectors.push_back(static_cast<u8>(cluster.sector));
    rows.push_back(static_cast<u8>(cluster.row));
    pads.push_back(static_cast<float>((y + row.half_width()) / row.pad_width));
    times.push_back(
        static_cast<float>((detector.drift_length - std::abs(cluster.z)) / readout.bin_length()));
    sigmas.push_back(0.4F + 0.1F * static_cast<float>(sigmas.size() % 7));
    charges.push_back(static_cast<u16>(50 + charges.size() * 37 % 200));
  }
  FrameClusters frame;
  frame.sector = HostBuffer<const u8>(std::move(sectors));
  frame.row = HostBuffer<const u8>(std::move(rows));
  frame.pad = HostBuffer<const float>(std::move(pads));
  frame.time = HostBuffer<const float>(std::move(times));
  frame.sigma_pad = frame.sigma_time = HostBuffer<const float>(std::move(sigmas));
  frame.q_total = HostBuffer<const u16>(std::move(charges));
  return frame;
}

}  // namespace gpureco::tpc::detail
