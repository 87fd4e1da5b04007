// A device with the tracker on it, and the results of its events.
#include <condition_variable>

#include "Kernels/Tpc/tracking.hpp"
#include "Standalone/Tpc/formats/preparation.hpp"
#include "python/native/arrays.hpp"
#include "python/native/setup.hpp"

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

class Engine {
 public:
  explicit Engine(std::shared_ptr<Setup> setup)
      : setup_(std::move(setup)),
        rec_(Settings(setup_->settings).declare(setup_->program.own_settings()), setup_->sink()),
        pipeline_(setup_->workflow->open(rec_)),
        chain_(*pipeline_->chains().back()) {
    for (Chain* chain : pipeline_->chains()) chain->prove();
  }

  runner::Input prepare(const py::dict& columns, const std::string& name) {
    runner::Input input{.name = name, .table = table_of(columns, name)};
    const WithoutGil released;
    // The CPU backend reads the input where that is.
    if (rec_.device().backend != "cpu" && !rec_.failure()) {
      input.pin = [this](std::size_t bytes) { return rec_.pinned<std::byte>(bytes); };
    }
    setup_->prepare(input);
    return input;
  }

  Pending submit(const runner::Input& input, Timeout timeout) {
    return interruptibly(timeout, [&](Deadline deadline) {
      return pipeline_->submit(input, {.deadline = deadline});
    });
  }

  [[nodiscard]] py::dict statistics() const {
    using namespace py::literals;
    const ChainStatistics s = chain_.statistics();
    return py::dict("waiting"_a = s.waiting, "running"_a = s.running, "done"_a = s.done,
                    "failed"_a = s.failed, "rerun"_a = s.rerun, "on_fallback"_a = s.on_fallback,
                    "median_latency"_a = std::chrono::duration<double>(s.latency.p50).count());
  }

  [[nodiscard]] std::uint64_t unfinished() const {
    const ChainStatistics s = chain_.statistics();
    return s.waiting + s.running;
  }

  Reconstruction& rec() { return rec_; }
  tpc::Tracking& chain() { return static_cast<tpc::Tracking&>(chain_); }

 private:
  std::shared_ptr<Setup> setup_;
  Reconstruction rec_;
  std::unique_ptr<runner::Pipeline> pipeline_;
  Chain& chain_;
};

template <class T>
Memory buffer_of(const Results& results, std::string_view name) {
  return {std::make_shared<Results>(results), results.get<T>(name)};
}

/// The tracker counts only the clusters that it was given, and users count all of theirs.
Memory cluster_ids(const Results& results, const runner::Input& input) {
  const auto& ids = std::any_cast<const tpc::app::Prepared&>(input.prepared).ids;
  if (ids.gaps().empty()) return buffer_of<u32>(results, "cluster_ids");
  std::vector<u32> all;
  for (const u32 index : results.get<u32>("cluster_ids")) all.push_back(ids.id_of(index));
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
                        results.backend(), warning_of(results, input, setup));
}

void bind_results(py::module_& module) {
  py::class_<runner::Input>(module, "Input")
      .def_property_readonly("name", [](const runner::Input& input) { return text_of(input.name); })
      .def_readonly("counts", &runner::Input::counts);
  py::class_<Results>(module, "Results").def("unpack", unpack);
  py::class_<Mailbox, std::shared_ptr<Mailbox>>(module, "Mailbox")
      .def(py::init())
      .def("take", &Mailbox::take, releases_gil);
  py::class_<Pending>(module, "Pending")
      .def("get", results_of)
      .def("notify", [](const Pending& pending, std::shared_ptr<Mailbox> box, std::size_t number) {
        pending.event().on_end([box = std::move(box), number](const Event&) { box->put(number); });
      });
}

}  // namespace

void bind_engine(py::module_& module) {
  bind_results(module);
  py::class_<Engine>(module, "Engine")
      .def(py::init([](std::shared_ptr<Setup> setup) {
        const WithoutGil released;
        return std::make_unique<Engine>(std::move(setup));
      }))
      .def("prepare", &Engine::prepare)
      .def("submit", &Engine::submit)
      .def("statistics", &Engine::statistics)
      .def("unfinished", &Engine::unfinished)
      .def("max_pending", [](Engine& engine) { return engine.chain().max_pending(); })
      .def("change", [](Engine& engine, const std::string& key,
                        const std::string& value) { engine.chain().change(key, value); })
      .def("device", [](Engine& engine) { return dict_of(engine.rec().device()); })
      .def("progress", [](Engine& engine) { return engine.rec().progress(); })
      .def("has_failed", [](Engine& engine) { return engine.rec().failure().has_value(); })
      .def(
          "finalize", [](Engine& engine) { engine.rec().finalize(); }, releases_gil);
}

}  // namespace gpureco::python
