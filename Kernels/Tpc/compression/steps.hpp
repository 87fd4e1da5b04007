// The steps of the two chains. An event is one block.
#pragma once

#include "Base/processor.hpp"
#include "Kernels/Common/algorithms.hpp"
#include "Kernels/Tpc/compression/container.hpp"
#include "gpureco_compression_kernels.hpp"

namespace gpureco::tpc::detail::ctf {

constexpr std::size_t weight_count = std::size_t{table_count} * symbol_count;

/// From the inputs "clusters" and "continues" to a block's "weights", "starts" and "words".
class EncodeStep : public Processor {
 public:
  EncodeStep(Plan& plan, const Layout& layout)
      : layout_(plan.permanent("layout", std::span(&layout, 1))),
        // Five bytes a cluster.
        room_(
            plan.capacity("words", [](const Sizes& sizes) { return sizes.input() * 5 / 4 + 64; })),
        clusters_(plan.input<Packed>("clusters")),
        continues_(plan.input<u8>("continues")),
        notes_(plan.scratch<u32>("notes", per_stream(most_stream_words, 0))),
        note_ends_(plan.output<u32>("note_ends", per_stream(1, 0))),
        counts_(plan.output<u32>("counts", weight_count)),
        weights_(plan.output<u16>("weights", weight_count)),
        tables_(plan.scratch<Table>("tables", std::size_t{table_count})),
        starts_(plan.output<u32>("starts", per_stream(1, 1))),
        word_count_(plan.output<u32>("word_count", 1)),
        words_(plan.output<u32>("words", room_)),
        scan_(plan, "starts_scan", per_stream(1, 1)) {
    plan.load(kernels::module());
    plan.used_length(words_, word_count_);
    plan.download(weights_);
    plan.download(starts_);
    plan.download(words_);
  }

  void enqueue(Step& step) const override {
    const std::size_t streams = step.size(note_ends_);
    step.zero(counts_)
        .zero(starts_)
        .launch<kernels::note_values>(streams, layout_, step.size(clusters_), clusters_, continues_,
                                      notes_, note_ends_, counts_)
        .launch<kernels::weigh_symbols>(weight_count, counts_, weights_)
        .launch<kernels::make_tables>(table_count, weights_, tables_)
        .launch<kernels::write_streams>(streams, tables_, note_ends_, notes_, starts_);
    scan_.enqueue(step, starts_, {}, word_count_);
    step.launch<kernels::join_streams>(streams, note_ends_, notes_, starts_, step.capacity(room_),
                                       words_);
  }

 private:
  static Count per_stream(std::size_t each, std::size_t more) {
    return [=](const Sizes& sizes) { return streams_for(sizes.input()) * each + more; };
  }

  PermanentBuffer<Layout> layout_;
  CapacityId room_;
  Buffer<Packed> clusters_;
  Buffer<u8> continues_;
  Buffer<u32> notes_, note_ends_, counts_;
  Buffer<u16> weights_;
  Buffer<Table> tables_;
  Buffer<u32> starts_, word_count_, words_;
  common::Scan scan_;
};

/// From the inputs "words", "starts", "weights" and "cluster_count" to "clusters", and for each
/// stream whether it was "sound".
class DecodeStep : public Processor {
 public:
  DecodeStep(Plan& plan, const Layout& layout)
      : layout_(plan.permanent("layout", std::span(&layout, 1))),
        words_(plan.input<u32>("words")),
        starts_(plan.input<u32>("starts")),
        cluster_count_(plan.input<u32>("cluster_count")),
        weights_(plan.input<u16>("weights")),
        tables_(plan.scratch<Table>("tables", std::size_t{table_count})),
        clusters_(plan.output<Packed>("clusters", per_stream(stream_clusters))),
        used_(plan.output<u32>("used", 1)),
        sound_(plan.output<u8>("sound", per_stream(1))) {
    plan.load(kernels::module());
    plan.used_length(clusters_, used_);
    plan.download(clusters_);
    plan.download(sound_);
  }

  void enqueue(Step& step) const override {
    step.copy(cluster_count_, used_)
        .launch<kernels::make_tables>(table_count, weights_, tables_)
        .launch<kernels::index_tables>(std::size_t{table_count} << index_bits, tables_)
        .launch<kernels::read_streams>(step.size(sound_), layout_, tables_, starts_, words_,
                                       cluster_count_, clusters_, sound_);
  }

 private:
  static Count per_stream(std::size_t each) {
    return [=](const Sizes& sizes) { return (sizes.input("starts") - 1) * each; };
  }

  PermanentBuffer<Layout> layout_;
  Buffer<u32> words_, starts_, cluster_count_;
  Buffer<u16> weights_;
  Buffer<Table> tables_;
  Buffer<Packed> clusters_;
  Buffer<u32> used_;
  Buffer<u8> sound_;
};

}  // namespace gpureco::tpc::detail::ctf
