// What the steps of TPC tracking share. Each declares its buffers and launches its kernels.
#pragma once

#include <tuple>

#include "Base/processor.hpp"
#include "Kernels/Common/algorithms.hpp"
#include "Kernels/Tpc/detail/geometry.hpp"
#include "gpureco_tpc_kernels.hpp"

namespace gpureco::tpc::detail {

/// A first guess at a size: one for every `clusters_each` of the input, and `extra` for each event.
inline Count share_of_input(std::size_t clusters_each, std::size_t extra) {
  return [=](const Sizes& sizes) { return sizes.input() / clusters_each + extra * sizes.events(); };
}

inline Count multiple_of(CapacityId capacity, std::size_t factor, std::size_t extra = 0) {
  return [=](const Sizes& sizes) { return sizes.capacity(capacity) * factor + extra; };
}

/// Kernels read the true number of seeds or tracks on the device. This only sizes their launch.
inline std::size_t expected_tracks(const Step& step) {
  constexpr std::size_t clusters_per_track = 100;
  return step.input_size() / clusters_per_track;
}

/// As the sort takes a buffer.
template <class Word>
  requires(sizeof(Word) == sizeof(u32))
Buffer<u32> words(const Buffer<Word>& buffer) {
  return Buffer<u32>(buffer.range());
}

/// Launches a kernel whose first argument is a group.
template <class Kernel, class... Member, class... Other>
void launch(Step& step, std::size_t items, const std::tuple<Member...>& group,
            const Other&... others) {
  std::apply([&](const auto&... members) { step.launch<Kernel>(items, members..., others...); },
             group);
}

class TrackingStep : public Processor {
 public:
  TrackingStep(Plan& plan, const Geometry& geometry)
      : plan_(plan),
        rows_(geometry.rows),
        layers_(geometry.rows * geometry.wedges),
        padded_sectors_(geometry.padded_sectors) {
    if (geometry.is_continuous == 0) plan.allow_batches();  // A slice is large enough alone.
  }

 protected:
  Plan& plan_;  ///< For the members' initialisers alone: it ends with the constructor.
  u32 rows_, layers_, padded_sectors_;
  PermanentBuffer<Geometry> geometry_ = plan_.permanent<Geometry>("geometry");
  Constant<Parameters> parameters_ = plan_.constant<Parameters>("parameters");
};

/// A step that reads the grid.
class GridReader : public TrackingStep {
 protected:
  using TrackingStep::TrackingStep;

  /// TPC_GRID in the table of kernels.
  [[nodiscard]] auto grid() const {
    return std::tie(geometry_, layout_, cell_starts_, points_, places_);
  }

  Buffer<Layout> layout_ = plan_.input<Layout>("layout");
  Buffer<CellStart> cell_starts_ = plan_.input<CellStart>("cell_starts");
  Buffer<Point> points_ = plan_.input<Point>("points");
  Buffer<Place> places_ = plan_.input<Place>("places");
};

/// A step that reads the pieces too.
class PieceReader : public GridReader {
 protected:
  using GridReader::GridReader;

  /// TPC_PIECES in the table of kernels.
  [[nodiscard]] auto pieces() const { return std::tuple_cat(grid(), std::tie(table_, pieces_)); }

  CapacityId candidates_ = plan_.capacity("candidates");
  Buffer<Counters> counters_ = plan_.update<Counters>("counters");
  Buffer<Entry> table_ = plan_.update<Entry>("candidate_table");
  Buffer<Piece> pieces_ = plan_.input<Piece>("pieces");
};

}  // namespace gpureco::tpc::detail
