#include "Standalone/Tpc/simulation/readout.hpp"

#include <algorithm>
#include <functional>
#include <tuple>
#include <utility>

namespace gpureco::tpc::app {
namespace {

constexpr double electronic_noise = 0.7;  // ADC counts
constexpr double faintest_signal = 0.2;   // ADC counts; less adds nothing that noise would not.
constexpr double farthest_fusion = 4;     // pads or bins

/// One column of a list of records.
template <class T, class Record, class Part>
HostBuffer<const T> buffer_of(const std::vector<Record>& records, Part part) {
  std::vector<T> column;
  column.reserve(records.size());
  for (const Record& record : records) column.push_back(static_cast<T>(std::invoke(part, record)));
  return HostBuffer<const T>(std::move(column));
}

/// How a Gaussian charge is shared among the pads or the bins from 0 to `count`.
struct Shares {
  Shares(double centre, double sigma, u32 count)
      : first(static_cast<u32>(std::max(std::ceil(centre - charge_reach * sigma), 0.0))) {
    const double height = std::numbers::inv_sqrtpi / (std::numbers::sqrt2 * sigma);
    for (; first + size < count && first + size <= centre + charge_reach * sigma; ++size) {
      values.at(size) = height * std::exp(-0.5 * std::norm((first + size - centre) / sigma));
    }
  }

  u32 first;
  u32 size = 0;
  std::array<double, static_cast<std::size_t>(2 * charge_reach * widest_charge) + 1> values{};
};

struct Sample {
  u32 time;
  u8 sector, row, pad;
  u16 adc;
};

class Digitiser {
 public:
  Digitiser(const Detector& detector, const Gains& gains, u32 length, Random& random)
      : rows_(detector.rows), gains_(gains), length_(length), random_(random) {
    signal_.resize(std::size_t{length} * std::ranges::max(rows_, {}, &PadRow::pads).pads);
  }

  void add(const Crossing& crossing) {
    const u32 pads = rows_[crossing.row].pads;
    const Shares across(crossing.pad, crossing.sigma_pad, pads);
    const Shares along(crossing.time, crossing.sigma_time, length_);
    for (u32 t = 0; t < along.size; ++t) {
      for (u32 p = 0; p < across.size; ++p) {
        const double part = crossing.charge * along.values[t] * across.values[p];
        if (part < faintest_signal) continue;
        const u32 cell = (along.first + t) * pads + across.first + p;
        if (signal_[cell] == 0) touched_.push_back(cell);
        signal_[cell] += static_cast<float>(part);
      }
    }
  }

  /// Reads and clears what was added, which was all on this row.
  void read_row(u8 sector, u8 row, std::vector<Sample>& samples) {
    const u32 pads = rows_[row].pads;
    const auto keep = [&](u32 cell, double adc) {
      if (adc < adc_threshold || gains_.at(sector, row, cell % pads) == 0) return;
      samples.push_back({cell / pads, sector, row, static_cast<u8>(cell % pads),
                         static_cast<u16>(std::min<double>(adc + 0.5, max_adc))});
    };
    // Noise alone seldom passes the threshold, so this jumps from one such sample to the next.
    const double gap = 2 / std::erfc(adc_threshold / (std::numbers::sqrt2 * electronic_noise));
    for (double at = random_.exponential(gap); at < length_ * pads;
         at += 1 + random_.exponential(gap)) {
      if (signal_[static_cast<u32>(at)] == 0) keep(static_cast<u32>(at), adc_threshold);
    }
    for (const u32 cell : touched_) {
      const double signal = std::exchange(signal_[cell], 0) * gains_.at(sector, row, cell % pads);
      keep(cell, signal + random_.normal(electronic_noise));
    }
    touched_.clear();
  }

 private:
  const std::vector<PadRow>& rows_;
  const Gains& gains_;
  u32 length_;
  Random& random_;
  std::vector<float> signal_;  // Of one row, by time and pad.
  std::vector<u32> touched_;
};

/// Whether the sum of the two has one peak, roughly.
bool are_fused(const Crossing& a, const Crossing& b) {
  const auto apart = [](double distance, double sigmas) {
    return std::norm(distance / std::min(sigmas, farthest_fusion));
  };
  return apart(a.pad - b.pad, a.sigma_pad + b.sigma_pad) +
             apart(a.time - b.time, a.sigma_time + b.sigma_time) <
         1;
}

/// The highest crossing that this one is fused with, or itself.
std::size_t highest_near(std::span<const Crossing> crossings, std::size_t index) {
  const Crossing& own = crossings[index];
  const auto is_near = [&](std::size_t i) {
    return i < crossings.size() && crossings[i].sector == own.sector &&
           crossings[i].row == own.row && std::abs(crossings[i].time - own.time) < farthest_fusion;
  };
  std::size_t highest = index, i = index;
  while (i > 0 && is_near(i - 1)) --i;
  for (; is_near(i); ++i) {
    if (are_fused(own, crossings[i]) && peak_of(crossings[i]) > peak_of(crossings[highest])) {
      highest = i;
    }
  }
  return highest;
}

/// Keeps the centre of gravity and the widths of the two together.
void fuse(Crossing& sum, const Crossing& part) {
  const float share = part.charge / (sum.charge + part.charge);
  const auto mix = [share](float& centre, float& sigma, float other_centre, float other_sigma) {
    const float apart = other_centre - centre;
    sigma = std::sqrt(std::lerp(sigma * sigma, other_sigma * other_sigma, share) +
                      share * (1 - share) * apart * apart);
    centre += share * apart;
  };
  mix(sum.pad, sum.sigma_pad, part.pad, part.sigma_pad);
  mix(sum.time, sum.sigma_time, part.time, part.sigma_time);
  if (part.charge > sum.charge) sum.particle = part.particle;
  sum.charge += part.charge;
}

std::vector<Crossing> fused(std::span<const Crossing> crossings) {
  std::vector<Crossing> sums(crossings.begin(), crossings.end());
  for (std::size_t i = 0; i < crossings.size(); ++i) {
    std::size_t peak = i;
    while (peak != highest_near(crossings, peak)) peak = highest_near(crossings, peak);
    if (peak == i) continue;
    fuse(sums[peak], crossings[i]);
    sums[i].charge = 0;
  }
  std::erase_if(sums, [](const Crossing& sum) { return sum.charge == 0; });
  std::ranges::stable_sort(sums, {},
                           [](const Crossing& c) { return std::tie(c.sector, c.row, c.time); });
  return sums;
}

}  // namespace

double peak_of(const Crossing& crossing) {
  return crossing.charge / (2 * std::numbers::pi * crossing.sigma_pad * crossing.sigma_time);
}

Gains::Gains(const Detector& detector, std::span<const float> gains)
    : gains_(gains), first_pads_{0} {
  for (const PadRow& row : detector.rows) first_pads_.push_back(first_pads_.back() + row.pads);
}

Digits digitise(std::span<const Crossing> crossings, const Detector& detector, const Gains& gains,
                const FrameOptions& options, Random& random) {
  Digitiser digitiser(detector, gains, options.length, random);
  std::vector<Sample> samples;
  auto next = crossings.begin();
  for (unsigned sector = 0; sector < 2 * detector.sectors; ++sector) {
    const auto first = std::ssize(samples);
    for (unsigned row = 0; row < detector.rows.size(); ++row) {
      for (; next != crossings.end() && next->sector == sector && next->row == row; ++next) {
        digitiser.add(*next);
      }
      digitiser.read_row(static_cast<u8>(sector), static_cast<u8>(row), samples);
    }
    std::ranges::sort(samples.begin() + first, samples.end(), {}, [](const Sample& sample) {
      return u64{sample.time} << 16 | u64{sample.row} << 8 | sample.pad;
    });
  }
  return {.readout = options.readout,
          .sector = buffer_of<u8>(samples, &Sample::sector),
          .row = buffer_of<u8>(samples, &Sample::row),
          .pad = buffer_of<u8>(samples, &Sample::pad),
          .time = buffer_of<u32>(samples, [&](const Sample& s) { return options.start + s.time; }),
          .adc = buffer_of<u16>(samples, &Sample::adc)};
}

void add_ideal_clusters(SimulatedFrame& frame) {
  const std::vector<Crossing> all = fused(frame.truth.crossings);
  const auto in_steps = [&](float Crossing::*part, double steps, double largest) {
    return buffer_of<float>(all, [=](const Crossing& c) {
      return std::min(std::round(c.*part * steps) / steps, largest);
    });
  };
  const auto counts = [&](auto part, double largest) {
    return buffer_of<u16>(
        all, [=](const Crossing& c) { return std::min(std::invoke(part, c) + 0.5, largest); });
  };
  FrameClusters& clusters = frame.clusters;
  clusters.time_origin = frame.truth.start;
  clusters.sector = buffer_of<u8>(all, &Crossing::sector);
  clusters.row = buffer_of<u8>(all, &Crossing::row);
  clusters.pad = in_steps(&Crossing::pad, position_steps, HUGE_VAL);
  clusters.time = in_steps(&Crossing::time, position_steps, HUGE_VAL);
  clusters.sigma_pad = in_steps(&Crossing::sigma_pad, sigma_steps, widest_charge);
  clusters.sigma_time = in_steps(&Crossing::sigma_time, sigma_steps, widest_charge);
  clusters.q_max = counts(peak_of, max_adc);
  clusters.q_total = counts(&Crossing::charge, std::numeric_limits<u16>::max());
  for (const Crossing& cluster : all) frame.labels.push_back(cluster.particle + 1);
}

}  // namespace gpureco::tpc::app
