#include "Kernels/Tpc/clusters/detail/order.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <numeric>

#include "Base/error.hpp"
#include "Kernels/Tpc/clusters/detail/clusteriser.hpp"

namespace gpureco::tpc::detail::clusters {
namespace {

void check_digit(const Digits& digits, std::size_t i, const Detector& detector) {
  const auto refuse = [&](const std::string& cause) {
    throw Error(ErrorKind::input, fmt::format("digit {} {}", i, cause));
  };
  const unsigned sector = digits.sector[i], row = digits.row[i], pad = digits.pad[i];
  if (sector >= 2 * detector.sectors) {
    refuse(fmt::format("is in sector {}, but the detector {} has {} sectors", sector, detector.name,
                       2 * detector.sectors));
  }
  if (row >= detector.rows.size()) {
    refuse(fmt::format("is on row {}, but the detector {} has {} rows", row, detector.name,
                       detector.rows.size()));
  }
  if (pad >= detector.rows[row].pads) {
    refuse(fmt::format("is on pad {}, but row {} of the detector {} has {} pads", pad, row,
                       detector.name, detector.rows[row].pads));
  }
  if (digits.adc[i] > max_adc) {
    refuse(fmt::format("has the adc value {}, and the highest is {}", digits.adc[i], max_adc));
  }
}

[[noreturn]] void refuse_twins(const Digits& digits, u8 sector, u32 time, u8 row, u8 pad) {
  const auto first_from = [&](std::size_t i) {
    while (digits.sector[i] != sector || digits.time[i] != time || digits.row[i] != row ||
           digits.pad[i] != pad) {
      ++i;
    }
    return i;
  };
  const std::size_t first = first_from(0);
  throw Error(
      ErrorKind::input,
      fmt::format("digits {} and {} are the same sample: sector {}, row {}, pad {}, time {}", first,
                  first_from(first + 1), sector, row, pad, time));
}

/// The digits, grouped by sector and time.
struct Bins {
  u32 first_time = 0;
  u32 in_sector = 0;
  std::vector<std::size_t> ends;
  std::vector<u32> words;  ///< Row, pad and adc value, in that order of weight.
};

Bins into_bins(const Digits& digits, unsigned sectors) {
  const auto [first, last] = std::ranges::minmax(digits.time.span());
  if (last - first >= max_frame_bins) {
    throw Error(ErrorKind::input,
                fmt::format("the digits' times run from {} to {}, and a frame may have at most {} "
                            "bins; split it",
                            first, last, max_frame_bins));
  }
  Bins bins{first, last - first + 1, {}, std::vector<u32>(digits.size())};
  bins.ends.resize(std::size_t{sectors} * bins.in_sector);
  const auto place = [&, first = first](std::size_t i) -> std::size_t& {
    return bins.ends[digits.sector[i] * bins.in_sector + (digits.time[i] - first)];
  };
  for (std::size_t i = 0; i < digits.size(); ++i) ++place(i);
  std::exclusive_scan(bins.ends.begin(), bins.ends.end(), bins.ends.begin(), std::size_t{0});
  for (std::size_t i = 0; i < digits.size(); ++i) {
    bins.words[place(i)++] = u32{digits.row[i]} << 24 | u32{digits.pad[i]} << 16 | digits.adc[i];
  }
  return bins;
}

}  // namespace

void throw_if_stopped(const std::stop_token& stop) {
  if (stop.stop_requested()) throw Error(ErrorKind::cancelled, "the clusteriser was stopped");
}

Digits checked_and_sorted(const Digits& digits, const Detector& detector,
                          const std::stop_token& stop) {
  const std::size_t count = digits.size();
  for (std::size_t i = 0; i < count; ++i) check_digit(digits, i, detector);
  throw_if_stopped(stop);
  Bins bins = into_bins(digits, 2 * detector.sectors);

  std::vector<u8> sectors(count), rows(count), pads(count);
  std::vector<u16> adcs(count);
  std::vector<u32>& words = bins.words;  // Each is replaced by its time, once it is unpacked.
  std::size_t i = 0;
  for (u32 bin = 0; bin < bins.ends.size(); ++bin) {
    throw_if_stopped(stop);
    const auto sector = static_cast<u8>(bin / bins.in_sector);
    const u32 time = bins.first_time + bin % bins.in_sector;
    const std::size_t end = bins.ends[bin];
    std::sort(words.data() + i, words.data() + end);
    for (; i < end; ++i) {
      sectors[i] = sector;
      rows[i] = static_cast<u8>(words[i] >> 24);
      pads[i] = static_cast<u8>(words[i] >> 16);
      adcs[i] = static_cast<u16>(words[i]);
      if (i + 1 < end && words[i] >> 16 == words[i + 1] >> 16) {
        refuse_twins(digits, sector, time, rows[i], pads[i]);
      }
      words[i] = time;
    }
  }
  return {digits.readout,
          HostBuffer<const u8>(std::move(sectors)),
          HostBuffer<const u8>(std::move(rows)),
          HostBuffer<const u8>(std::move(pads)),
          HostBuffer<const u32>(std::move(words)),
          HostBuffer<const u16>(std::move(adcs))};
}

}  // namespace gpureco::tpc::detail::clusters
