#include <fcntl.h>
#include <fmt/core.h>
#include <unistd.h>

#include <filesystem>
#include <fstream>
#include <mutex>
#include <sstream>

#include "Standalone/Io/detail/bytes/output_file.hpp"
#include "Standalone/Io/detail/csv/writer.hpp"
#include "Standalone/Runner/detail/output/receipts.hpp"
#include "Standalone/Runner/detail/output/results.hpp"

namespace gpureco::runner::detail {
namespace {

/// The hidden file of a folder's receipts, open for more. Several runs may add to it at once, as
/// the tasks of a job array do, if they have the same physics: each locks the byte at the place
/// that its fingerprint gives. Where the file system has no locks, no run sees another.
class ReceiptFile {
 public:
  ReceiptFile(std::string path, Fingerprint physics) : path_(std::move(path)) {
    constexpr mode_t as_umask_allows = 0666;
    descriptor_ = ::open(path_.c_str(), O_RDWR | O_APPEND | O_CREAT | O_CLOEXEC, as_umask_allows);
    if (descriptor_ < 0) fail();
    place_ = 1 + static_cast<off_t>(physics % std::numeric_limits<std::int32_t>::max());
    struct flock own = range(F_RDLCK, place_, 1);
    has_lock_ = ::fcntl(descriptor_, F_OFD_SETLK, &own) == 0;
    // A full disk may have left half a line, which must not swallow the next one.
    char last = '\n';
    const off_t size = ::lseek(descriptor_, 0, SEEK_END);
    if (size > 0 && ::pread(descriptor_, &last, 1, size - 1) == 1 && last != '\n') add("\n");
  }
  ReceiptFile(const ReceiptFile&) = delete;
  ReceiptFile& operator=(const ReceiptFile&) = delete;
  ~ReceiptFile() {
    if (::lseek(descriptor_, 0, SEEK_END) == 0 && is_alone()) ::unlink(path_.c_str());
    ::close(descriptor_);
  }

  /// Once this returns, the lines survive a kill.
  void add(std::string_view lines) const {
    while (!lines.empty()) {
      const ssize_t count = ::write(descriptor_, lines.data(), lines.size());
      if (count < 0 && errno != EINTR) fail();
      if (count > 0) lines.remove_prefix(static_cast<std::size_t>(count));
    }
  }

  [[nodiscard]] bool is_alone() const { return has_lock_ && !is_locked(0, 0); }
  [[nodiscard]] bool has_other_physics() const {
    return is_locked(0, place_) || is_locked(place_ + 1, 0);
  }

 private:
  /// A length of 0 has no end.
  static struct flock range(short kind, off_t start, off_t length) {
    return {.l_type = kind, .l_whence = SEEK_SET, .l_start = start, .l_len = length, .l_pid = 0};
  }

  [[nodiscard]] bool is_locked(off_t start, off_t length) const {
    struct flock other = range(F_WRLCK, start, length);
    return ::fcntl(descriptor_, F_OFD_GETLK, &other) == 0 && other.l_type != F_UNLCK;
  }

  [[noreturn]] void fail() const {
    const int cause = errno;
    throw std::system_error(cause, std::generic_category(), "cannot write " + path_);
  }

  std::string path_;
  int descriptor_ = -1;
  off_t place_ = 0;
  bool has_lock_ = false;
};

/// A last line without its end may be cut off, and is left out.
io::Texts whole_lines(std::istream&& text) {
  io::Texts lines;
  for (std::string line; std::getline(text, line) && !text.eof();) lines.push_back(line);
  return lines;
}

class ResultFolder : public RunObserver {
 public:
  ResultFolder(const Invocation& invocation, const Workflow& workflow)
      : invocation_(invocation),
        folder_(invocation.settings.text(option::output)),
        receipts_path_(folder_ + "/" + io::detail::receipts_file),
        layout_(invocation.program.layout),
        resumes_(invocation.settings.flag(option::resume)),
        log_(invocation.log),
        further_(folder_ + "/", invocation.program.further_outputs),
        rules_(invocation, workflow),
        earlier_(read_receipts()) {}

  [[nodiscard]] io::Texts outputs(std::span<const io::Source> events) const override {
    io::Texts paths = further_.paths(events);
    for (const io::Source& event : events) paths.push_back(path_of(event.name));
    return paths;
  }

  void run_starts(std::span<const io::Source> events) override {
    further_.warn_of_leftovers(invocation_, events);
    file_.emplace(receipts_path_, rules_.physics());
    if (file_->has_other_physics()) {
      throw Error(ErrorKind::usage,
                  fmt::format("another run is writing {} with other settings or another build; "
                              "wait for it, or give another folder",
                              folder_));
    }
    if (file_->is_alone()) io::detail::remove_abandoned_files(folder_);
  }

  bool recall(const Input& input, EventRecord& record) override {
    const auto earlier = earlier_.find(input.name);
    return earlier != earlier_.end() && rules_.recall(earlier->second, input, record) &&
           earlier->second.output - further_.fingerprint(input.name) ==
               io::detail::file_fingerprint(path_of(input.name));
  }

  void event_done(const Input& input, const Results&, const Output& output) override {
    const std::string path = path_of(input.name);
    Receipt receipt = rules_.receipt(input, output, 0);
    const auto earlier = earlier_.find(input.name);
    if (earlier != earlier_.end() && earlier->second.input != receipt.input &&
        std::filesystem::exists(path) && !warned_of_input_.test_and_set()) {
      log_.warning(
          fmt::format("{} held the {} of other {}, and is replaced, as are any others like it",
                      path, layout_.output.name, layout_.input.name));
    }
    receipt.output = further_.write(input.name, output);
    receipt.output += io::detail::write_csv_file(path, output.table);
    add_share(receipt_line(input.name, receipt) + "\n");
  }

  // Only the first rank writes receipts: appending is not safe between the clients of NFS.
  void add_share(std::string_view lines) override {
    const std::scoped_lock lock(mutex_);
    if (file_) file_->add(lines);
    own_lines_ += lines;
  }

  std::string take_share() override {
    const std::scoped_lock lock(mutex_);
    return std::exchange(own_lines_, {});
  }

  void run_done(const RunReport& report) override {
    const std::scoped_lock lock(mutex_);
    const Receipts all = read_receipts();
    warn_of_stale_files(report, all);
    if (file_ && file_->is_alone() && !all.empty()) tidy(all);
    file_.reset();
    for (const auto& [event, own] : rules_.parse(whole_lines(std::istringstream(own_lines_)))) {
      if (!all.contains(event) || all.at(event) == own) continue;
      throw std::runtime_error("another run has replaced " + path_of(event) +
                               " meanwhile; give each run its own folder");
    }
  }

 private:
  [[nodiscard]] std::string path_of(const std::string& event) const {
    return io::detail::output_path(folder_, event, layout_);
  }

  [[nodiscard]] Receipts read_receipts() const {
    return rules_.parse(whole_lines(std::ifstream(receipts_path_)));
  }

  /// Leaves one line for each event, in the order of their names.
  void tidy(const Receipts& receipts) const {
    io::detail::OutputFile file(receipts_path_);
    for (const auto& [event, receipt] : receipts) file.write(receipt_line(event, receipt) + "\n");
    file.commit();
  }

  void warn_of_stale_files(const RunReport& report, Receipts others) const {
    io::Texts not_made;
    for (const EventRecord& event : report.events) {
      // What --resume did not get to may well be current.
      if (event.status == Status::ok || (event.status == Status::skipped && resumes_)) continue;
      not_made.push_back(event.name);
      others.erase(event.name);
    }
    warn_of(not_made, fmt::format("because this one has no {} for it", layout_.output.name));
    io::Texts outdated;
    for (const auto& [event, receipt] : others) {
      if (receipt.physics != rules_.physics()) outdated.push_back(event);
    }
    warn_of(outdated, "which had other settings or another build");
  }

  void warn_of(io::Texts events, const std::string& why) const {
    std::erase_if(events,
                  [&](const auto& event) { return !std::filesystem::exists(path_of(event)); });
    if (events.empty()) return;
    log_.warning(
        fmt::format("{} is left from an earlier run, {}{}", path_of(events.front()), why,
                    events.size() > 1 ? fmt::format("; so are {} more", events.size() - 1) : ""));
  }

  const Invocation& invocation_;
  const std::string folder_;
  const std::string receipts_path_;
  const io::Layout& layout_;
  const bool resumes_;
  const Logger log_;
  const FurtherFiles further_;
  const ReceiptRules rules_;
  const Receipts earlier_;
  std::atomic_flag warned_of_input_;
  std::mutex mutex_;
  std::optional<ReceiptFile> file_;
  std::string own_lines_;  // On another rank than the first: those that it has not sent yet.
};

}  // namespace

std::unique_ptr<RunObserver> make_result_folder(const Invocation& invocation,
                                                const Workflow& workflow) {
  return std::make_unique<ResultFolder>(invocation, workflow);
}

}  // namespace gpureco::runner::detail
