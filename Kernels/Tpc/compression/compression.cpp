#include "Kernels/Tpc/compression.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <atomic>
#include <deque>

#include "Base/reconstruction.hpp"
#include "Kernels/Tpc/compression/arrangement.hpp"
#include "Kernels/Tpc/compression/layout.hpp"
#include "Kernels/Tpc/compression/restoration.hpp"
#include "Kernels/Tpc/compression/steps.hpp"

namespace gpureco::tpc {
namespace {

using namespace detail::ctf;
using BlockChain = ChainOf<NamedInputs>;

/// A block on its way through a chain.
struct Pending {
  Block block;
  Future<Results> results;
};

/// Calls `submit(index)` for each block, and `collect(index, block, results)` in the same order.
/// The host prepares one block while the device has others.
void run_blocks(const Chain& chain, std::size_t blocks, const std::stop_token& stop,
                const auto& submit, const auto& collect) {
  std::deque<Pending> pending;
  for (std::size_t done = 0; done < blocks; ++done) {
    while (done + pending.size() < blocks && pending.size() <= chain.concurrency().in_flight) {
      pending.push_back(submit(done + pending.size()));
    }
    collect(done, pending.front().block, pending.front().results.get({}, stop));
    pending.pop_front();
  }
}

template <class T>
HostBuffer<const T> shared(std::vector<T>& values) {
  return HostBuffer<const T>(std::move(values));
}

template <class T>
void fetch(std::vector<T>& values, const Results& results, std::string_view name) {
  values.assign(results.get<T>(name).begin(), results.get<T>(name).end());
}

BlockChain& add_encoder(Reconstruction& rec, const Layout& layout) {
  auto& chain = rec.add_chain<BlockChain>("compress");
  chain.add_input<Packed>("clusters");
  chain.add_input<u8>("continues", "clusters");
  chain.add<EncodeStep>("encode", layout);
  return chain;
}

BlockChain& add_decoder(Reconstruction& rec, const Layout& layout) {
  auto& chain = rec.add_chain<BlockChain>("decompress");
  for (const char* name : {"words", "starts", "cluster_count"}) chain.add_input<u32>(name);
  chain.add_input<u16>("weights");
  chain.add<DecodeStep>("decode", layout);
  return chain;
}

std::string calibration_name(u64 fingerprint) {
  return fingerprint == 0 ? "no calibration" : fmt::format("the calibration {:016x}", fingerprint);
}

void check_origin(const Header& header, const Detector& detector, u64 calibration) {
  if (header.detector != fingerprint(detector)) {
    throw Error(
        ErrorKind::input,
        fmt::format("the file was made for the detector {:.100} (pad layout {:016x}), and the "
                    "one given is {} ({:016x})",
                    header.detector_name, header.detector, detector.name, fingerprint(detector)));
  }
  if (header.calibration == calibration) return;
  throw Error(ErrorKind::input,
              fmt::format("the file was made with {}, but is opened with {}",
                          calibration_name(header.calibration), calibration_name(calibration)));
}

}  // namespace

struct Compression::State {
  Detector detector;
  Layout layout;
  std::atomic<u64> calibration;  ///< Its fingerprint.
  BlockChain* encoder;
  BlockChain* decoder;
};

Compression::Compression(Reconstruction& rec, const Detector& detector,
                         const Calibration& calibration)
    : state_(std::make_shared<State>()) {
  validate(detector);
  state_->detector = detector;
  state_->layout = layout_of(detector);
  calibrate(calibration);
  state_->encoder = &add_encoder(rec, state_->layout);
  state_->decoder = &add_decoder(rec, state_->layout);
}

void Compression::calibrate(const Calibration& calibration) {
  validate(calibration, state_->detector);
  state_->calibration = fingerprint(calibration);
}

std::vector<std::byte> Compression::compress(const FrameClusters& clusters,
                                             std::span<const std::span<const u32>> tracks,
                                             const FrameAttributes& attributes,
                                             const std::stop_token& stop) const {
  FileWriter file({fingerprint(state_->detector), state_->calibration, state_->detector.name,
                   clusters.readout, clusters.time_origin, attributes});
  const Arrangement arrangement(clusters, tracks, state_->layout);
  const auto submit = [&](std::size_t index) {
    PlainBlock plain = arrangement.block(index);
    Block block;
    block.first_time = plain.first_time;
    block.clusters = static_cast<u32>(plain.clusters.size());
    block.digest = digest_of(plain.clusters);
    return Pending{std::move(block),
                   state_->encoder->submit({{"clusters", shared(plain.clusters)},
                                            {"continues", shared(plain.continues)}})};
  };
  const auto collect = [&](std::size_t, Block& block, const Results& results) {
    fetch(block.weights, results, "weights");
    fetch(block.starts, results, "starts");
    fetch(block.words, results, "words");
    file.add(block);
  };
  run_blocks(*state_->encoder, arrangement.blocks(), stop, submit, collect);
  return std::move(file).finish();
}

Decompressed Compression::decompress(std::span<const std::byte> file, std::size_t max_clusters,
                                     const std::stop_token& stop) const {
  const FileReader reader(file);
  check_origin(reader.header(), state_->detector, state_->calibration);
  if (reader.clusters() > max_clusters) {
    throw Error(ErrorKind::input, fmt::format("the file has {} clusters, more than the limit of {}",
                                              reader.clusters(), max_clusters));
  }
  std::vector<Results> owners;
  std::vector<DecodedBlock> blocks;
  const auto submit = [&](std::size_t index) {
    Block block = reader.block(index);
    Future<Results> results =
        state_->decoder->submit({{"words", shared(block.words)},
                                 {"starts", shared(block.starts)},
                                 {"weights", shared(block.weights)},
                                 {"cluster_count", std::span(&block.clusters, 1)}});
    return Pending{std::move(block), std::move(results)};
  };
  const auto collect = [&](std::size_t index, const Block& block, const Results& results) {
    const std::span clusters = results.get<Packed>("clusters");
    if (std::ranges::count(results.get<u8>("sound"), 0) > 0 ||
        digest_of(clusters) != block.digest) {
      throw_damaged(
          fmt::format("block {} does not decode to the clusters that were put in", index));
    }
    owners.push_back(results);
    blocks.push_back({block.first_time, clusters});
  };
  run_blocks(*state_->decoder, reader.blocks(), stop, submit, collect);
  Decompressed frame{sorted_columns(blocks, state_->layout), reader.header().attributes};
  frame.clusters.readout = reader.header().readout;
  frame.clusters.time_origin = reader.header().time_origin;
  return frame;
}

}  // namespace gpureco::tpc
