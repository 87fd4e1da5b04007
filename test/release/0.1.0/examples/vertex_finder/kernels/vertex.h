// The collision's z: the peak of the tracks' z at the beam line. Only integers are summed, so the
// order of the threads cannot change the result.
#include "Base/kernel/dialect.h"
#include "types.h"

enum { peak_bins = 17 };

/// For a track from the beam line, the arc is longer than the chord r by the factor a / sin(a),
/// where a is the angle between chord and momentum. The series stands in for asin, whose last bits
/// differ between devices.
GR_FN float z_at_beam_line(GR_GLOBAL const Track* track) {
  const float r = sqrt_f(track->x * track->x + track->y * track->y);
  const float pt = sqrt_f(track->px * track->px + track->py * track->py);
  const float sine = (track->x * track->py - track->y * track->px) / (r * pt);
  const float arc = r * (1.0F + sine * sine * (1.0F / 6.0F + sine * sine * (3.0F / 40.0F)));
  return track->z - arc * track->pz / pt;
}

/// Each group counts its share in local memory, and then adds that to the total.
GR_FN void histogram_z(Work work, GR_LOCAL Histogram* partial, GR_GLOBAL const Track* tracks,
                       GR_GLOBAL const u32* track_count, GR_GLOBAL Histogram* total) {
  GR_FOR_THREADS (bin, work, 0, bin_count) partial->bins[bin] = 0;
  GR_BARRIER();
  GR_FOR_EACH (i, work, *track_count) {
    const float place = (z_at_beam_line(tracks + i) - lowest_z) / bin_width;
    if (place >= 0.0F && place < (float)bin_count) fetch_add_local(&partial->bins[(u32)place], 1);
  }
  GR_BARRIER();
  GR_FOR_THREADS (bin, work, 0, bin_count) {
    if (partial->bins[bin] != 0) fetch_add(&total->bins[bin], partial->bins[bin]);
  }
}

/// The mean of the `peak_bins` bins from `first`.
GR_FN Vertex window_mean(GR_GLOBAL const Histogram* histogram, u32 first) {
  Vertex mean = {0.0F, 0};
  u32 moment = 0;
  for (u32 bin = first; bin < first + peak_bins; ++bin) {
    mean.tracks += histogram->bins[bin];
    moment += histogram->bins[bin] * bin;
  }
  mean.z = lowest_z + bin_width * ((float)moment / (float)max_u(mean.tracks, 1) + 0.5F);
  return mean;
}

GR_FN void find_peak(Work work, GR_GLOBAL const Histogram* histogram, GR_GLOBAL Vertex* found) {
  if (!is_first_thread(work)) return;
  Vertex best = {0.0F, 0};
  for (u32 first = 0; first + peak_bins <= bin_count; ++first) {
    const Vertex candidate = window_mean(histogram, first);
    if (candidate.tracks > best.tracks) best = candidate;
  }
  *found = best;
}
