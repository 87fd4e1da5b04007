// A workflow gives the runner a chain, and gets its commands, files, reports and MPI in return.
// docs/runner.md shows a whole one.
#pragma once

#include <algorithm>
#include <any>
#include <memory>

#include "Base/reconstruction.hpp"
#include "Standalone/Io/format.hpp"

namespace gpureco::runner {

/// Further sections of the HTML report. The script finds the report's data in `report`.
struct Page {
  std::string_view html{};  ///< As <section id="hits" data-name="Hits">, to be listed by that name.
  std::string_view style{};
  std::string_view script{};
};

/// What is known of a workflow before its settings are. Texts and tables must outlive the program.
struct Description {
  std::string_view program;  ///< The command that starts it.
  std::string_view summary;  ///< One sentence, for --help.
  io::Layout layout;
  SettingsTable chain_settings{};       ///< They decide the results.
  SettingsTable file_settings{};        ///< Each names a file that does, such as a geometry.
  SettingsTable simulation_settings{};  ///< They decide what `simulate` gives.
  SettingsTable analysis_settings{};    ///< They change no event's results.
  /// The names of `Input::counts` and `Output::counts` in the JSON report; "a.b" is b within a.
  io::Texts input_counters = {};
  io::Texts output_counters = {};
  std::string_view tuning{};  ///< The settings that `tune` takes unless they are given, as INI.
  Page page{};
};

/// One event, read or simulated.
struct Input {
  std::string name;
  io::Table table;
  std::size_t rows = 0;  ///< That the table had when it was read.
  /// Reads the tables of the layout's truth. It gives none if the event has none.
  std::function<std::vector<io::Table>()> truth = {};
  std::any prepared = {};  ///< This and the next two are for `Workflow::prepare` to fill.
  std::vector<std::size_t> counts = {};
  std::string warning = {};
  /// Empty unless the event is bound for a device that copies its input.
  std::function<HostBuffer<std::byte>(std::size_t bytes)> pin = {};

  /// For `prepare`: the elements in memory from which the device fetches them fastest.
  template <class T>
  [[nodiscard]] HostBuffer<const T> for_upload(HostBuffer<const T> elements) const {
    if (!pin) return elements;
    const HostBuffer<std::byte> pinned = pin(elements.span().size_bytes());
    std::ranges::copy(std::as_bytes(elements.span()), pinned.begin());
    return {pinned.owner(), {reinterpret_cast<const T*>(pinned.data()), elements.size()}};
  }
};

struct Output {
  io::Table table;  ///< With the columns of the layout's output.
  std::vector<std::size_t> counts = {};
  std::string warning = {};
};

struct Findings {
  std::string text = {};       ///< Printed, also with --quiet.
  std::string json = {};       ///< An object, whose keys are added to both reports.
  std::string page_json = {};  ///< The same, for the HTML report alone.
  std::string error = {};      ///< Makes the exit code 1.
};

/// Figures of a whole run, such as an efficiency. The runner calls one function at a time, except
/// for `add`, which several threads may call at any time.
class Analysis {
 public:
  virtual ~Analysis() = default;

  /// For each event that has results, in any order. An exception fails the event.
  virtual void add(const Input& /*input*/, const Results& /*results*/) {}
  /// After the last event, unless the device has failed: the time to read an accumulator.
  virtual void collect(Chain& /*chain*/) {}
  /// Each rank of a job has its own analyses. The other ranks give what they have gathered since
  /// they were last asked, and the first rank gets whatever is not empty.
  virtual std::string take_share() { return {}; }
  virtual void add_share(std::string_view /*bytes*/) {}
  /// On the first rank, also after Ctrl-C or with a stuck device, so it must not call the chain.
  /// `done` names the events that have results, in the order of the input.
  virtual Findings conclude(const io::Texts& done) = 0;
};

/// What a run has asked for.
struct Wanted {
  bool qa = false;    ///< --qa
  bool page = false;  ///< --report
  Logger log;
};

/// The base of every workflow: derive from `WorkflowOf`. Any thread may call it. It reports bad
/// data by an `Error` of the kind `input`, which fails that event alone.
class Workflow {
 public:
  using Bytes = std::vector<std::span<const std::byte>>;

  virtual ~Workflow() = default;

  virtual Chain& add_chain(Reconstruction& rec) const = 0;
  virtual Future<Results> submit_to(Chain& chain, const Input& input,
                                    const SubmitOptions& options) const = 0;
  [[nodiscard]] virtual Output output(const Input& input, const Results& results) const = 0;

  /// Narrows the layout's input to what the files of `file_settings` allow.
  virtual void narrow(io::TableFormat& /*input*/) const {}
  /// Once for each event, and not timed. It may change the table, or take it away.
  virtual void prepare(Input& /*input*/) const {}
  /// For `generate` and --simulate: the layout's input, and then its truth.
  [[nodiscard]] virtual std::vector<io::Table> simulate(std::uint64_t seed) const;
  /// For the first event of each folder and HDF5 file: a warning, if it does not suit the settings.
  [[nodiscard]] virtual std::string check(const io::Source& /*source*/, const Wanted&) const {
    return {};
  }
  [[nodiscard]] virtual std::vector<std::unique_ptr<Analysis>> analyses(const Wanted&) const {
    return {};
  }

  /// By these two, --resume tells that an event and the files of `file_settings` are unchanged.
  /// The defaults stand for the event's table and for the files' bytes.
  [[nodiscard]] virtual Bytes event_bytes(const Input& /*input*/) const { return {}; }
  [[nodiscard]] virtual std::string file_bytes() const { return {}; }
};

/// A workflow whose chain is a C.
///
///     struct Hits : runner::WorkflowOf<HitChain> {
///       static runner::Description description();
///       explicit Hits(const Settings& settings);
///       HitChain& add_chain(Reconstruction& rec) const override;
///       Future<Results> submit(HitChain&, const Input&, const SubmitOptions&) const override;
///       Output output(const Input&, const Results&) const override;
///     };
///     int main(int argc, char** argv) { runner::main<Hits>(argc, argv); }
template <class C>
class WorkflowOf : public Workflow {
 public:
  using Input = runner::Input;
  using Output = runner::Output;

  C& add_chain(Reconstruction& rec) const override = 0;
  /// From here to the results is what the runner times.
  virtual Future<Results> submit(C& chain, const Input& input,
                                 const SubmitOptions& options) const = 0;

 private:
  Future<Results> submit_to(Chain& chain, const Input& input,
                            const SubmitOptions& options) const final {
    return submit(static_cast<C&>(chain), input, options);
  }
};

namespace detail {
using MakeWorkflow = std::unique_ptr<const Workflow> (*)(const Settings&);
[[noreturn]] void run_program(int argc, char** argv, Description description, MakeWorkflow make);
}  // namespace detail

/// Carries out the command line, and ends the process. Call it before any thread starts.
template <class W>
[[noreturn]] void main(int argc, char** argv) {
  detail::run_program(argc, argv, W::description(), [](const Settings& settings) {
    return std::unique_ptr<const Workflow>(std::make_unique<W>(settings));
  });
}

}  // namespace gpureco::runner
