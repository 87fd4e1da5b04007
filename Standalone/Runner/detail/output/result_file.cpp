#include <fcntl.h>
#include <fmt/core.h>
#include <sys/file.h>
#include <unistd.h>

#include <filesystem>
#include <set>

#include "Standalone/Io/detail/bytes/output_file.hpp"
#include "Standalone/Io/detail/csv/writer.hpp"
#include "Standalone/Io/detail/hdf5/event_file.hpp"
#include "Standalone/Runner/detail/output/receipts.hpp"
#include "Standalone/Runner/detail/output/results.hpp"

namespace gpureco::runner::detail {
namespace {

namespace fs = std::filesystem;
using io::detail::EventFile;

/// Each event gets a small HDF5 file of its own in FILE.h5.parts, and these are joined at the end.
/// So ranks need not share the file, a kill costs no finished event, and the file does not depend
/// on the order in which events end.
class ResultFile : public RunObserver {
 public:
  ResultFile(const Invocation& invocation, const Workflow& workflow)
      : invocation_(invocation),
        layout_(invocation.program.layout),
        path_(invocation.settings.text(option::output)),
        folder_(path_ + ".parts"),
        resumes_(invocation.settings.flag(option::resume)),
        further_(path_.substr(0, path_.rfind('.') + 1), invocation.program.further_outputs),
        rules_(invocation, workflow) {
    io::detail::check_replaceable(
        path_,
        fmt::format("has {} or truth, which {} would replace", layout_.input.name,
                    layout_.output.name),
        [&](const EventFile& file, const std::string& event) {
          const auto has = [&](const io::TableFormat& t) { return file.has(event, t.name); };
          return !has(layout_.input) && std::ranges::none_of(layout_.truth, has);
        });
    if (fs::exists(path_) && !fs::is_empty(path_))
      earlier_events_ = earlier_.emplace(path_).events();
    if (resumes_ && earlier_) earlier_receipts_ = receipts_in(path_);
  }

  /// A run that never started leaves no empty folder.
  ~ResultFile() override {
    if (lock_ < 0) return;
    ::rmdir(folder_.c_str());
    ::close(lock_);
  }

  [[nodiscard]] io::Texts outputs(std::span<const io::Source> events) const override {
    io::Texts paths = further_.paths(events);
    paths.push_back(path_);
    return paths;
  }

  void run_starts(std::span<const io::Source> events) override {
    if (resumes_) refuse_to_mix(events);
    further_.warn_of_leftovers(invocation_, events);
    fs::create_directory(folder_);
    const int folder = ::open(folder_.c_str(), O_RDONLY | O_CLOEXEC);
    // Where the file system has no locks, the run goes on without one.
    if (::flock(folder, LOCK_EX | LOCK_NB) != 0 && errno == EWOULDBLOCK) {
      ::close(folder);
      throw Error(ErrorKind::usage,
                  "another run is writing " + path_ + "; wait for it, or give another name");
    }
    lock_ = folder;
  }

  bool recall(const Input& input, EventRecord& record) override try {
    const std::string part = part_of(input.name);
    const Receipts own = receipts_in(part);
    const auto is_for_input = [&](const Receipts& receipts) {
      return receipts.contains(input.name) && rules_.recall(receipts.at(input.name), input, record);
    };
    const auto is_whole = [&](const EventFile& file, const Receipts& receipts) {
      const io::Table table = read(file, input.name);
      if (invocation_.program.further_outputs.empty()) return table.rows() == record.output_rows;
      return receipts.at(input.name).output ==
             io::detail::csv_fingerprint(table) + further_.fingerprint(input.name);
    };
    if (is_for_input(own)) return is_whole(EventFile(part), own);
    fs::remove(part);
    return is_for_input(earlier_receipts_) && is_whole(*earlier_, earlier_receipts_);
  } catch (const Error& error) {
    invocation_.log.warning(fmt::format("{}; so that event runs again", error.what()));
    return false;
  }

  void event_done(const Input& input, const Results&, const Output& output) override {
    const Fingerprint further = further_.write(input.name, output);
    const Receipt receipt =
        rules_.receipt(input, output, io::detail::csv_fingerprint(output.table) + further);
    io::detail::EventFileWriter part(part_of(input.name));
    part.write(input.name, layout_.output, output.table);
    part.write_receipts({receipt_line(input.name, receipt)});
    part.commit(settings_);
  }

  void run_done(const RunReport& report) override try {
    const std::set<std::string> events = events_to_keep(report);
    if (events.empty()) {
      warn_if_stale();
    } else {
      if (exit_code_of(report) != ExitCode::done) refuse_to_lose(events);
      join(events);
    }
    remove_parts();
  } catch (const std::exception& error) {
    warn_if_stale();
    throw std::runtime_error(fmt::format(
        "{} is not written: {}. Its {} so far are in {}, and --resume goes on from them", path_,
        error.what(), layout_.output.name, folder_));
  }

 private:
  [[nodiscard]] std::string part_of(const std::string& event) const {
    return folder_ + "/" + event + ".h5";
  }

  [[nodiscard]] io::Table read(const EventFile& file, const std::string& event) const {
    return file.read(event, layout_.output, std::numeric_limits<std::int32_t>::max());
  }

  /// Those of this run's physics. A damaged file has none, so its events run again.
  [[nodiscard]] Receipts receipts_in(const std::string& path) const try {
    Receipts receipts = fs::exists(path) ? rules_.parse(EventFile(path).receipts()) : Receipts();
    std::erase_if(receipts, [&](const auto& r) { return r.second.physics != rules_.physics(); });
    return receipts;
  } catch (const Error& error) {
    invocation_.log.warning(error.what());
    return {};
  }

  /// A file has one set of settings, so its other events could neither stay nor be made anew.
  void refuse_to_mix(std::span<const io::Source> events) const {
    std::set<std::string> outdated(earlier_events_.begin(), earlier_events_.end());
    for (const io::Source& event : events) outdated.erase(event.name);
    std::erase_if(outdated, [&](const std::string& event) {
      return earlier_receipts_.contains(event) || !receipts_in(part_of(event)).empty();
    });
    if (outdated.empty()) return;
    throw Error(ErrorKind::usage,
                fmt::format("{} has {} events, such as {}, that were made with other settings or "
                            "another build, and that this run does not take. Take them too, or "
                            "give another name",
                            path_, outdated.size(), *outdated.begin()));
  }

  void refuse_to_lose(const std::set<std::string>& events) const {
    for (const std::string& event : earlier_events_) {
      if (events.contains(event)) continue;
      throw std::runtime_error(fmt::format(
          "this run is incomplete, and the file would lose {}; remove the file to allow that",
          event));
    }
  }

  /// This run's, and with --resume those of earlier runs that it did not get to.
  [[nodiscard]] std::set<std::string> events_to_keep(const RunReport& report) const {
    stop_if_interrupted();
    std::set<std::string> events;
    for (const auto& earlier : earlier_receipts_) events.insert(earlier.first);
    for (const std::string& part : resumes_ ? parts() : io::Texts()) {
      stop_if_interrupted();
      for (const auto& own : receipts_in(part)) events.insert(own.first);
    }
    for (const EventRecord& event : report.events) {
      if (event.status == Status::failed) events.erase(event.name);
      if (event.status == Status::ok) events.insert(event.name);
    }
    return events;
  }

  void join(const std::set<std::string>& events) const {
    io::detail::EventFileWriter file(path_);
    io::Texts lines;
    for (const std::string& event : events) {
      stop_if_interrupted();
      const Receipts own = receipts_in(part_of(event));
      const Receipts& receipts = own.empty() ? earlier_receipts_ : own;
      if (!receipts.contains(event)) throw std::runtime_error(part_of(event) + " is lost");
      lines.push_back(receipt_line(event, receipts.at(event)));
      file.write(event, layout_.output,
                 own.empty() ? read(*earlier_, event) : read(EventFile(part_of(event)), event));
    }
    file.write_receipts(lines);
    file.commit(settings_);
  }

  /// Joining may take minutes, and Ctrl-C has a second.
  void stop_if_interrupted() const {
    if (invocation_.is_interrupted()) throw Error(ErrorKind::cancelled, "the run was interrupted");
  }

  void warn_if_stale() const {
    if (earlier_) invocation_.log.warning(path_ + " is left from an earlier run");
  }

  [[nodiscard]] io::Texts parts() const {
    io::Texts files = io::detail::files_in(folder_);
    std::erase_if(files, [](const std::string& file) { return !file.ends_with(".h5"); });
    return files;
  }

  /// Only what a run puts there. Release 0.1 gathered CSV files with their receipts.
  void remove_parts() const {
    for (const std::string& file : io::detail::files_in(folder_)) {
      if (file.ends_with(".h5") || file.ends_with("." + layout_.output.name + ".csv") ||
          file.ends_with(io::detail::receipts_file)) {
        fs::remove(file);
      }
    }
    io::detail::remove_abandoned_files(folder_);
    ::rmdir(folder_.c_str());
  }

  const Invocation& invocation_;
  const io::Layout& layout_;
  const std::string path_;
  const std::string folder_;
  const bool resumes_;
  const FurtherFiles further_;
  const ReceiptRules rules_;
  const std::string settings_ = ini_of(invocation_.settings, invocation_.program.physics());
  std::optional<EventFile> earlier_;
  io::Texts earlier_events_;
  Receipts earlier_receipts_;  // With --resume.
  int lock_ = -1;
};

}  // namespace

std::unique_ptr<RunObserver> make_result_file(const Invocation& invocation,
                                              const Workflow& workflow) {
  return std::make_unique<ResultFile>(invocation, workflow);
}

}  // namespace gpureco::runner::detail
