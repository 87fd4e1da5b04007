#include "Standalone/output/track_files.hpp"

#include <fcntl.h>
#include <fmt/core.h>
#include <sys/file.h>
#include <unistd.h>

#include <atomic>
#include <filesystem>
#include <mutex>

#include "Standalone/hdf5/conversion.hpp"
#include "Standalone/hdf5/event_file.hpp"
#include "Standalone/input/event_list.hpp"
#include "Standalone/output/csv_writer.hpp"
#include "Standalone/output/output_file.hpp"
#include "Standalone/output/receipts.hpp"
#include "Standalone/settings.hpp"

namespace gpureco::standalone {
namespace {

class TrackFolder : public RunObserver {
 public:
  TrackFolder(std::string folder, const Invocation& invocation)
      : folder_(std::move(folder)),
        resumes_(invocation.settings.flag(option::resume)),
        log_(invocation.log),
        physics_(physics_fingerprint(invocation.settings,
                                     *input_options(invocation.settings).detector)) {}

  [[nodiscard]] std::vector<std::string> outputs(
      std::span<const EventEntry> entries) const override {
    std::vector<std::string> paths;
    for (const EventEntry& entry : entries) paths.push_back(tracks_path(folder_, entry.name));
    return paths;
  }

  void run_starts() override {
    book_.emplace(folder_);
    if (resumes_ && book_->is_alone()) remove_abandoned_files(folder_);
  }

  bool recall(const EventEntry& entry, const InputEvent& input, EventRecord& record) override {
    const Receipt* receipt = earlier_receipt(entry.name);
    if (receipt == nullptr || receipt->input != fingerprint_of(input) ||
        !is_current(entry.name, *receipt))
      return false;
    record.tracks = receipt->tracks;
    record.caps = receipt->caps;
    return true;
  }

  void event_done(const EventEntry& entry, const InputEvent& input,
                  const tpc::Tracks& tracks) override {
    const Fingerprint clusters = fingerprint_of(input);
    warn_of_other_input(entry.name, clusters);
    const Fingerprint output = write_tracks(tracks_path(folder_, entry.name), tracks, input.ids);
    add_share(receipt_line(entry.name, {physics_, clusters, output, tracks.size(), tracks.caps()}));
  }

  // Only the first rank writes receipts: appending is not safe between the clients of NFS.
  void add_share(std::string_view lines) override {
    const std::scoped_lock lock(mutex_);
    if (book_) return book_->add(lines);
    unsent_ += lines;
  }

  std::string take_share() override {
    const std::scoped_lock lock(mutex_);
    return std::exchange(unsent_, {});
  }

  void run_done(const RunReport& report) override {
    warn_of_stale_files(report);
    close_book(/*tidies=*/true);
  }

 protected:
  /// Whether it was open.
  bool close_book(bool tidies) {
    const std::scoped_lock lock(mutex_);
    const bool was_open = book_.has_value();
    if (was_open && tidies) book_->tidy();
    book_.reset();
    return was_open;
  }

  /// Whether the event's file is whole, and of this run's physics.
  [[nodiscard]] bool is_current(const std::string& event, const Receipt& receipt) const {
    return receipt.physics == physics_ &&
           receipt.output == file_fingerprint(tracks_path(folder_, event));
  }

  const std::string folder_;
  const bool resumes_;
  const Logger log_;

 private:
  const Receipt* earlier_receipt(const std::string& event) {
    // Not before the first turn, because the first rank may have had to unpack them.
    std::call_once(earlier_read_, [&] { earlier_ = read_receipts(folder_); });
    const auto found = earlier_.find(event);
    return found == earlier_.end() ? nullptr : &found->second;
  }

  void warn_of_other_input(const std::string& event, Fingerprint clusters) {
    const Receipt* receipt = earlier_receipt(event);
    if (receipt == nullptr || receipt->input == clusters) return;
    const std::string path = tracks_path(folder_, event);
    if (!std::filesystem::exists(path) || warned_of_input_.test_and_set()) return;
    log_.warning(path +
                 " held the tracks of other clusters, and is replaced, as are any others like it");
  }

  void warn_of_stale_files(const RunReport& report) const {
    std::vector<std::string> stale;
    for (const EventRecord& event : report.events) {
      // What --resume did not get to may well be current.
      if (event.status == Status::ok || (event.status == Status::skipped && resumes_)) continue;
      const std::string path = tracks_path(folder_, event.name);
      if (std::filesystem::exists(path)) stale.push_back(path);
    }
    if (stale.empty()) return;
    log_.warning(fmt::format(
        "{} is left from an earlier run, because this one has no tracks for it{}", stale.front(),
        stale.size() > 1 ? fmt::format("; so are {} more", stale.size() - 1) : ""));
  }

  std::atomic_flag warned_of_input_;
  const Fingerprint physics_;
  std::once_flag earlier_read_;
  Receipts earlier_;
  std::mutex mutex_;
  std::optional<ReceiptBook> book_;
  std::string unsent_;
};

/// The tracks gather in a folder, which is packed at the end. So ranks need not share the file, a
/// kill costs no finished event, and the file does not depend on the order in which events end.
class PackedTracks final : public TrackFolder {
 public:
  PackedTracks(std::string path, const Invocation& invocation)
      : TrackFolder(hdf5::parts_folder(path), invocation),
        path_(std::move(path)),
        invocation_(invocation) {
    hdf5::check_replaceable(
        path_, "has clusters or truth, which tracks would replace",
        [](const hdf5::EventFile& file, const std::string& event) {
          return std::ranges::none_of(
              std::array{"clusters", "labels", "particles"},
              [&](const char* table) { return file.has(hdf5::table_path(event, table)); });
        });
  }

  /// A run that never started leaves no empty folder.
  ~PackedTracks() override {
    if (close_book(/*tidies=*/false)) ::rmdir(folder_.c_str());
    if (lock_ >= 0) ::close(lock_);
  }

  [[nodiscard]] std::vector<std::string> outputs(std::span<const EventEntry>) const override {
    return {path_};
  }

  void run_starts() override {
    std::filesystem::create_directory(folder_);
    lock_folder();
    TrackFolder::run_starts();
    if (resumes_ && std::filesystem::exists(path_)) unpack_earlier();
  }

  void run_done(const RunReport& report) override try {
    close_book(/*tidies=*/false);
    // Packing may take minutes, and Ctrl-C has a second.
    const std::stop_token interruption = invocation_.supervisor.interruption();
    if (interruption.stop_requested()) throw Error(ErrorKind::cancelled, "the run was interrupted");
    Texts files;
    std::string lines;
    for (const auto& [event, receipt] : receipts_to_pack(report)) {
      files.push_back(tracks_path(folder_, event));
      lines += receipt_line(event, receipt);
    }
    write_file(files.emplace_back(folder_ + "/" + receipts_file), lines);
    const std::size_t events = hdf5::pack(
        {.from = folder_, .to = path_, .interruption = interruption, .may_lose_data = true}, files,
        ini_of(report.settings, physics_settings()));
    if (events == 0) warn_if_stale();
    remove_parts();
  } catch (const std::exception& error) {
    warn_if_stale();
    throw std::runtime_error(fmt::format(
        "{} is not written: {}. Its tracks so far are in {}, and --resume goes on from them", path_,
        error.what(), folder_));
  }

 private:
  /// Where the file system has no locks, the run goes on without one.
  void lock_folder() {
    lock_ = ::open(folder_.c_str(), O_RDONLY | O_CLOEXEC);
    if (::flock(lock_, LOCK_EX | LOCK_NB) == 0 || errno != EWOULDBLOCK) return;
    throw Error(ErrorKind::usage,
                "another run is writing " + path_ + "; wait for it, or give another name");
  }

  void warn_if_stale() const {
    std::error_code ignored;
    if (std::filesystem::exists(path_, ignored))
      log_.warning(path_ + " is left from an earlier run");
  }

  /// Of this run's events, and with --resume of those of earlier runs that it did not get to.
  [[nodiscard]] Receipts receipts_to_pack(const RunReport& report) const {
    const Receipts all = read_receipts(folder_);
    Receipts chosen = resumes_ ? all : Receipts();
    std::erase_if(chosen, [&](const auto& item) { return !is_current(item.first, item.second); });
    for (const EventRecord& event : report.events) {
      if (event.status == Status::failed) chosen.erase(event.name);
      if (event.status != Status::ok) continue;
      // If its receipt found no room on the disk, its tracks still count.
      chosen[event.name] = all.contains(event.name) ? all.at(event.name) : Receipt();
    }
    return chosen;
  }

  /// Only what a run puts there.
  void remove_parts() const {
    for (const std::string& file : files_in(folder_)) {
      const std::filesystem::path name = std::filesystem::path(file).filename();
      if (file.ends_with(".tracks.csv") || name == receipts_file || name == hdf5::settings_file) {
        std::filesystem::remove(file);
      }
    }
    std::filesystem::remove_all(unpacked_folder());
    remove_abandoned_files(folder_);
    ::rmdir(folder_.c_str());
  }

  [[nodiscard]] std::string unpacked_folder() const { return folder_ + "/.gpureco-unpacked"; }

  /// Adds the file's events to the folder, but for those that a later run has left there.
  void unpack_earlier() {
    const auto warn = [&](const std::string& problem) {
      log_.warning(problem + "; so those events run again");
    };
    const std::string unpacked = unpacked_folder();
    std::filesystem::remove_all(unpacked);
    try {
      hdf5::unpack({.from = path_, .to = unpacked, .on_problem = warn});
    } catch (const Error& error) {
      warn(error.what());
    }
    const Receipts later = read_receipts(folder_);
    for (const auto& [event, receipt] : read_receipts(unpacked)) {
      if (later.contains(event) && is_current(event, later.at(event))) continue;
      std::error_code error;
      std::filesystem::rename(tracks_path(unpacked, event), tracks_path(folder_, event), error);
      if (!error) add_share(receipt_line(event, receipt));
    }
    std::filesystem::remove_all(unpacked);
  }

  std::string path_;
  const Invocation& invocation_;
  int lock_ = -1;
};

}  // namespace

std::unique_ptr<RunObserver> make_track_files(const Invocation& invocation) {
  const std::string path = invocation.settings.text(option::output);
  if (path == "-") {
    throw Error(ErrorKind::usage,
                "tracks cannot go to standard output; give --output a folder or an .h5 file");
  }
  if (hdf5::is_hdf5_name(path)) return std::make_unique<PackedTracks>(path, invocation);
  return std::make_unique<TrackFolder>(path, invocation);
}

std::string tracks_path(const std::string& folder, const std::string& name) {
  return folder + (folder.ends_with('/') ? "" : "/") + name + ".tracks.csv";
}

}  // namespace gpureco::standalone
