// Waiting for the results of an event or a frame, and their arrays.
#include <condition_variable>

#include "Standalone/Tpc/formats/preparation.hpp"
#include "python/native/inputs.hpp"

namespace gpureco::python {
namespace {

using Pending = Future<Results>;

/// Takes the numbers of events that have ended from the library's threads to one of Python's.
class Mailbox {
 public:
  void put(std::size_t number) {
    const std::lock_guard lock(mutex_);
    numbers_.push_back(number);
    arrived_.notify_one();
  }

  std::vector<std::size_t> take() {
    std::unique_lock lock(mutex_);
    arrived_.wait(lock, [&] { return !numbers_.empty(); });
    return std::exchange(numbers_, {});
  }

 private:
  std::mutex mutex_;
  std::condition_variable arrived_;
  std::vector<std::size_t> numbers_;
};

template <class T>
Memory buffer_of(const Results& results, std::string_view name) {
  return {std::make_shared<Results>(results), results.get<T>(name)};
}

/// The tracker counts only the clusters that it was given, and users count all of theirs.
Memory cluster_ids(const Results& results, const runner::Input& input) {
  const auto* event = std::any_cast<tpc::app::Prepared>(&input.prepared);
  if (event == nullptr || event->ids.gaps().empty()) return buffer_of<u32>(results, "cluster_ids");
  std::vector<u32> all;
  for (const u32 index : results.get<u32>("cluster_ids")) all.push_back(event->ids.id_of(index));
  Memory memory(std::move(all));
  memory.is_constant = true;
  return memory;
}

Results results_of(const Pending& pending, Timeout timeout) {
  return interruptibly(timeout, [&](Deadline deadline) { return pending.get(deadline); });
}

/// The workflow's own warning costs a copy of the tracks, so it is asked only if there is one.
py::str warning_of(const Results& results, const runner::Input& input, const Setup& setup) {
  const auto [links, searches, matches] = tpc::Tracks(results).caps();
  if (links == 0 && searches == 0 && matches == 0) return "";
  return text_of(setup.workflow->output(input, results).warning);
}

py::tuple unpack(const Results& results, const runner::Input& input, const Setup& setup) {
  return py::make_tuple(buffer_of<tpc::Track>(results, "tracks"), cluster_ids(results, input),
                        results.backend(), results.device_id(), warning_of(results, input, setup));
}

py::tuple refit_of(const Results& results) {
  return py::make_tuple(buffer_of<tpc::Track>(results, "outer_ends"),
                        buffer_of<tpc::Residual>(results, "residuals"));
}

/// The clusters, the timings with their origin, and dE/dx.
py::tuple rest_of_frame(const Results& results) {
  const tpc::FrameClusters clusters = tpc::ReconstructedFrame(results).clusters();
  return py::make_tuple(columns_of(clusters), buffer_of<tpc::Timing>(results, "timings"),
                        clusters.time_origin, buffer_of<float>(results, "dedx"));
}

}  // namespace

void bind_results(py::module_& module) {
  py::class_<runner::Input>(module, "Input").def_readonly("counts", &runner::Input::counts);
  py::class_<Results>(module, "Results")
      .def("unpack", unpack)
      .def("refit", refit_of)
      .def("rest_of_frame", rest_of_frame);
  py::class_<Mailbox, std::shared_ptr<Mailbox>>(module, "Mailbox")
      .def(py::init())
      .def("take", &Mailbox::take, releases_gil);
  py::class_<Pending>(module, "Pending")
      .def("get", results_of)
      .def("notify", [](const Pending& pending, std::shared_ptr<Mailbox> box, std::size_t number) {
        pending.event().on_end([box = std::move(box), number](const Event&) { box->put(number); });
      });
}

}  // namespace gpureco::python
