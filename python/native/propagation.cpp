// The propagator, over whole arrays of tracks.
#include "Kernels/Tpc/propagation.hpp"

#include "Standalone/Tpc/settings.hpp"
#include "python/native/arrays.hpp"
#include "python/native/setup.hpp"

namespace gpureco::python {
namespace {

using tpc::PropagationOptions, tpc::Propagator, tpc::Track;

enum class Target { radius, plane, point, beam_line };

/// The numbers of any target; it uses the first few.
using Place = std::array<double, 6>;

/// A track that did not arrive keeps its clusters, and has NaN for its state.
Track lost(Track track) {
  constexpr float none = std::numeric_limits<float>::quiet_NaN();
  track.x = track.y = track.z = track.px = track.py = track.pz = none;
  track.sigma_q_over_pt = track.alpha = none;
  std::ranges::fill(track.covariance, none);
  return track;
}

bool is_lost(const Track& track) { return std::isnan(track.x); }

/// Without the GIL, and with turns for Ctrl-C.
template <class Work>
void for_each_row(std::size_t rows, const Work& work) {
  std::size_t row = 0;
  interruptibly({}, [&](Deadline deadline) {
    for (; row < rows; ++row) {
      if (Clock::now() > deadline.time()) throw Error(ErrorKind::timeout, "");
      work(row);
    }
  });
}

std::optional<Track> moved(const Propagator& propagator, const Track& track, Target target,
                           const Place& p, const PropagationOptions& options) {
  switch (target) {
    case Target::radius:
      return propagator.to_radius(track, p[0], options);
    case Target::plane:
      return propagator.to_plane(track, {{p[0], p[1], p[2]}, {p[3], p[4], p[5]}}, options);
    case Target::point:
      return propagator.to_point(track, {p[0], p[1], p[2]}, options);
    case Target::beam_line:
      break;
  }
  return propagator.to_beam_line(track, p[0], p[1], options);
}

Memory move_all(const Propagator& propagator, const py::buffer& given, int target,
                const py::buffer& places, const PropagationOptions& options) {
  std::vector<Track> tracks = elements_in<Track>(given.request());
  const std::vector<Place> targets = elements_in<Place>(places.request());
  for_each_row(tracks.size(), [&](std::size_t row) {
    Track& track = tracks[row];
    if (is_lost(track)) return;
    track =
        moved(propagator, track, Target{target}, targets.at(row), options).value_or(lost(track));
  });
  return Memory(std::move(tracks));
}

/// Both arrays of tracks, and for each pair its vertex, distance and chi2.
py::tuple approach_all(const Propagator& propagator, const py::buffer& firsts,
                       const py::buffer& seconds, const PropagationOptions& first_options,
                       const PropagationOptions& second_options) {
  constexpr double none = std::numeric_limits<double>::quiet_NaN();
  std::vector<Track> a = elements_in<Track>(firsts.request());
  std::vector<Track> b = elements_in<Track>(seconds.request());
  std::vector<std::array<double, 5>> numbers(a.size());
  for_each_row(a.size(), [&](std::size_t row) {
    tpc::Approach found{lost(a[row]), lost(b.at(row)), {none, none, none}, none, none};
    if (!is_lost(a[row]) && !is_lost(b[row])) {
      found = propagator.closest_approach(a[row], b[row], first_options, second_options)
                  .value_or(found);
    }
    a[row] = found.first;
    b[row] = found.second;
    numbers[row] = {found.vertex.x, found.vertex.y, found.vertex.z, found.distance, found.chi2};
  });
  return py::make_tuple(Memory(std::move(a)), Memory(std::move(b)), Memory(std::move(numbers)));
}

Propagator propagator_for(const Setup& setup) {
  const double bz = tpc::app::field_of(setup.settings);
  tpc::FieldMap field = setup.calibration->field;
  if (field.empty()) return {setup.detector, bz};
  // The tracker's map too scales with a change of the field.
  if (const float central = central_field(field); central != 0) {
    for (std::vector<float>* part : {&field.br, &field.bz}) {
      for (float& value : *part) value *= static_cast<float>(bz) / central;
    }
  }
  return {setup.detector, field};
}

}  // namespace

void bind_propagation(py::module_& module) {
  py::class_<PropagationOptions>(module, "PropagationOptions")
      .def(py::init([](double mass, int direction, bool material, double max_arc) {
        return PropagationOptions{mass, tpc::Direction{direction}, material, max_arc};
      }));
  py::class_<Propagator>(module, "Propagator")
      .def(py::init(&propagator_for))
      .def("move", move_all)
      .def("approach", approach_all);
}

}  // namespace gpureco::python
