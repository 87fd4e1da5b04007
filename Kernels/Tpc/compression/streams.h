// The kernels that code a block. A thread has one stream, and all streams are equally long, so the
// threads of a GPU keep in step.
#ifndef GPURECO_KERNELS_TPC_COMPRESSION_STREAMS_H
#define GPURECO_KERNELS_TPC_COMPRESSION_STREAMS_H

#include "Kernels/Tpc/compression/model.h"

/// Each stream has `most_stream_words` of `notes`. Its notes begin after room for the state.
GR_FN void note_values(Work work, GR_GLOBAL const Layout* layout, u32 cluster_count,
                       GR_GLOBAL const Packed* clusters, GR_GLOBAL const u8* continues,
                       GR_GLOBAL u32* notes, GR_GLOBAL u32* note_ends, GR_GLOBAL u32* counts) {
  GR_FOR_EACH (stream, work, work.items) {
    const u32 first = stream * stream_clusters;
    Model model = first_model(layout);
    // NOLINTNEXTLINE(modernize-use-nullptr): OpenCL C has none.
    Coder coder = {false, notes + stream * most_stream_words + state_words, counts, 0, 0, 0};
    for (u32 i = first; i < min_u(first + stream_clusters, cluster_count); ++i) {
      const Packed own = clusters[i];
      Values cluster = {own.sector,    own.row,        (int)own.pad, (int)own.time,
                        own.sigma_pad, own.sigma_time, own.q_max,    own.q_total};
      code_cluster(&model, &coder, &cluster, i != first && continues[i] != 0);
    }
    note_ends[stream] = (u32)(coder.note - notes);
  }
}

/// A note gives at most one word, so a stream's words take the place of its notes, and end where
/// those did.
GR_FN void write_streams(Work work, GR_GLOBAL const Table* tables, GR_GLOBAL const u32* note_ends,
                         GR_GLOBAL u32* notes, GR_GLOBAL u32* lengths) {
  GR_FOR_EACH (stream, work, work.items) {
    u32 end = note_ends[stream];
    u64 state = least_state;
    for (u32 i = end; i > stream * most_stream_words + state_words; --i) {
      state = put_value(state, notes[i - 1], tables, notes, &end);
    }
    notes[--end] = (u32)(state >> 32);
    notes[--end] = (u32)state;
    lengths[stream] = note_ends[stream] - end;
  }
}

/// A group copies one stream. `starts` has one more element than there are streams.
GR_FN void join_streams(Work work, GR_GLOBAL const u32* note_ends, GR_GLOBAL const u32* notes,
                        GR_GLOBAL const u32* starts, Capacity room, GR_GLOBAL u32* words) {
  if (work.group >= work.items || !fits(work, room, starts[work.items])) return;
  const u32 end = starts[work.group + 1];
  GR_FOR_THREADS (i, work, starts[work.group], end) {
    words[i] = notes[note_ends[work.group] - (end - i)];
  }
}

/// A sound stream ends with its last word, in the state that the encoder began with. A damaged
/// one may read on, so `words` has `most_stream_words` to spare at its end.
GR_FN void read_streams(Work work, GR_GLOBAL const Layout* layout, GR_GLOBAL const Table* tables,
                        GR_GLOBAL const u32* starts, GR_GLOBAL const u32* words,
                        GR_GLOBAL const u32* cluster_count, GR_GLOBAL Packed* clusters,
                        GR_GLOBAL u8* sound) {
  GR_FOR_EACH (stream, work, work.items) {
    const u32 first = stream * stream_clusters;
    const u32 start = starts[stream];
    const u64 state = (u64)words[start + 1] << 32 | words[start];
    Model model = first_model(layout);
    // NOLINTNEXTLINE(modernize-use-nullptr): OpenCL C has none.
    Coder coder = {true, 0, 0, tables, words + start + state_words, state};
    const u32 count = *cluster_count;
    for (u32 i = first; i < min_u(first + stream_clusters, count); ++i) {
      Values own = {0, 0, 0, 0, 0, 0, 0, 0};
      code_cluster(&model, &coder, &own, false);
      const Packed cluster = {(u32)own.time,  (u32)own.pad, (u16)own.q_max,    (u16)own.q_total,
                              (u8)own.sector, (u8)own.row,  (u8)own.sigma_pad, (u8)own.sigma_time};
      clusters[i] = cluster;
    }
    sound[stream] =
        model.faults == 0 && coder.word == words + starts[stream + 1] && coder.state == least_state
            ? 1
            : 0;
  }
}

#endif
