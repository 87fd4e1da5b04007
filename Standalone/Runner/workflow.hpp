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

class Session;

/// A command of the program's own. One with the name of a runner's command replaces that.
struct OwnCommand {
  std::string_view name;
  std::string_view arguments;  ///< For the usage line, as "PATH...". If empty, it takes none.
  std::string_view summary;
  std::string_view options;  ///< Those that its help explains, as "output,backend".
  std::string_view example;  ///< After the command's name.
  /// False makes the exit code 1. An `Error` ends the program with its message.
  bool (*execute)(Session& session);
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
  std::vector<OwnCommand> commands = {};
  SettingsTable other_settings{};  ///< Those of `commands`, `claims` and `OwnFiles`.
  /// The endings of an event's results beside the layout's output, as ".hits.h5".
  io::Texts further_outputs = {};
  std::string_view event_name = "event";  ///< With the seed, it names a simulated one.
  /// In a program of several workflows: whether this one takes the command line.
  bool (*claims)(const Settings& settings, const io::Texts& paths) = nullptr;
  /// Adds the settings that follow from the others. They must make `claims` true without paths.
  void (*complete)(Settings& settings) = nullptr;
  /// Options of the tables above that a command's help only names, to fit a screen: "a,b".
  std::string_view rare_options{};
  /// Endings that another workflow's results have beside the same output. A run warns of them.
  io::Texts related_outputs = {};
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
  /// Each writes one of the description's `further_outputs`, whole or not at all.
  std::vector<std::function<void(const std::string& path)>> further = {};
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

/// A workflow's chains on one Reconstruction. Any thread may call it.
class Pipeline {
 public:
  virtual ~Pipeline() = default;

  /// From here to the results is what the runner times. Those of several submissions are made
  /// one by `JoinedResults`.
  virtual Future<Results> submit(const Input& input, const SubmitOptions& options) = 0;
  /// All are proven. The last says how many events run at once, and goes to `Analysis::collect`.
  [[nodiscard]] virtual std::vector<Chain*> chains() const = 0;
};

/// For events that are no table of CSV or of the runner's HDF5 layout. The last two functions fill
/// the input's `rows` and `prepared`.
class OwnFiles {
 public:
  virtual ~OwnFiles() = default;

  /// The events of a file or folder. Each needs only its name, its file and any `truth_files`.
  [[nodiscard]] virtual std::vector<io::Source> list(const std::string& path,
                                                     const Logger& log) const = 0;
  virtual void read(const io::Source& source, Input& input) const = 0;
  virtual void simulate_into(std::uint64_t seed, Input& input) const = 0;
};

/// The base of every workflow; with one chain, derive from `WorkflowOf`. Any thread may call it.
/// It reports bad data by an `Error` of the kind `input`, which fails that event alone.
class Workflow {
 public:
  using Bytes = std::vector<std::span<const std::byte>>;

  virtual ~Workflow() = default;

  [[nodiscard]] virtual std::unique_ptr<Pipeline> open(Reconstruction& rec) const = 0;
  [[nodiscard]] virtual Output output(const Input& input, const Results& results) const = 0;

  [[nodiscard]] virtual const OwnFiles* own_files() const { return nullptr; }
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

  virtual C& add_chain(Reconstruction& rec) const = 0;
  /// From here to the results is what the runner times.
  virtual Future<Results> submit(C& chain, const Input& input,
                                 const SubmitOptions& options) const = 0;

 private:
  struct OneChain : Pipeline {
    OneChain(const WorkflowOf& of, Reconstruction& rec) : workflow(of), chain(of.add_chain(rec)) {}
    Future<Results> submit(const Input& input, const SubmitOptions& options) override {
      return workflow.submit(chain, input, options);
    }
    [[nodiscard]] std::vector<Chain*> chains() const override { return {&chain}; }

    const WorkflowOf& workflow;
    C& chain;
  };

  [[nodiscard]] std::unique_ptr<Pipeline> open(Reconstruction& rec) const final {
    return std::make_unique<OneChain>(*this, rec);
  }
};

/// For a chain whose output is made of `Results`, and gives them back by `results()`.
template <class Made>
Future<Results> results_of(const Future<Made>& future) {
  return {future.event(), std::make_shared<Future<Made>>(future),
          [](const std::shared_ptr<void>& kept) -> Results {
            return static_cast<Future<Made>*>(kept.get())->get().results();
          }};
}

namespace detail {
using MakeWorkflow = std::unique_ptr<const Workflow> (*)(const Settings&);
struct Offer {
  Description description;
  MakeWorkflow make;
};
[[noreturn]] void run_program(int argc, char** argv, const std::vector<Offer>& workflows);

template <class W>
std::unique_ptr<const Workflow> make_workflow(const Settings& settings) {
  return std::make_unique<W>(settings);
}
}  // namespace detail

/// Carries out the command line, and ends the process. Call it before any thread starts. Of the
/// workflows that have the command, the first that claims the command line runs, or else the first.
template <class... W>
[[noreturn]] void main(int argc, char** argv) {
  detail::run_program(argc, argv, {{W::description(), detail::make_workflow<W>}...});
}

}  // namespace gpureco::runner
