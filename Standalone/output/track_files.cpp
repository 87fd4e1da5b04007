#include "Standalone/output/track_files.hpp"

#include <fmt/core.h>
#include <unistd.h>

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
  TrackFolder(std::string folder, const Settings& settings)
      : folder_(std::move(folder)),
        resumes_(settings.flag(option::resume)),
        physics_(physics_fingerprint(settings, *input_options(settings).detector)) {}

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
    // Not before the first turn, because the first rank may have had to unpack them.
    std::call_once(earlier_read_, [&] { earlier_ = read_receipts(folder_); });
    const auto found = earlier_.find(entry.name);
    if (found == earlier_.end()) return false;
    const Receipt& receipt = found->second;
    if (receipt.input != fingerprint_of(input) || !is_current(entry.name, receipt)) return false;
    record.tracks = receipt.tracks;
    record.caps = receipt.caps;
    return true;
  }

  void event_done(const EventEntry& entry, const InputEvent& input,
                  const tpc::Tracks& tracks) override {
    const Fingerprint output = write_tracks(tracks_path(folder_, entry.name), tracks, input.ids);
    add_share(receipt_line(
        entry.name, {physics_, fingerprint_of(input), output, tracks.size(), tracks.caps()}));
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

  void run_done(const RunReport&) override { close_book(/*tidies=*/true); }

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

 private:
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
      : TrackFolder(hdf5::parts_folder(path), invocation.settings),
        path_(std::move(path)),
        invocation_(invocation) {
    hdf5::require_module(path_);
    if (holds_clusters()) {
      throw Error(ErrorKind::usage,
                  "cannot write " + path_ + ": it holds clusters, which tracks would replace");
    }
  }

  /// A run that never started leaves no empty folder.
  ~PackedTracks() override {
    if (close_book(/*tidies=*/false)) ::rmdir(folder_.c_str());
  }

  [[nodiscard]] std::vector<std::string> outputs(std::span<const EventEntry>) const override {
    return {path_};
  }

  void run_starts() override {
    const bool is_new = std::filesystem::create_directory(folder_);
    if (resumes_ && is_new && std::filesystem::exists(path_)) unpack_earlier();
    TrackFolder::run_starts();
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
    hdf5::pack({.from = folder_, .to = path_, .interruption = interruption}, files,
               ini_of(report.settings, physics_settings()));
    remove_parts();
  } catch (const std::exception& error) {
    throw std::runtime_error(fmt::format(
        "{} is not written: {}. Its tracks so far are in {}, and --resume goes on from them", path_,
        error.what(), folder_));
  }

 private:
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
    remove_abandoned_files(folder_);
    ::rmdir(folder_.c_str());
  }

  [[nodiscard]] bool holds_clusters() const try {
    if (!std::filesystem::is_regular_file(path_)) return false;
    const hdf5::EventFile file(path_);
    const Texts events = file.events();
    return !events.empty() && file.has(hdf5::table_path(events.front(), "clusters"));
  } catch (const Error&) {
    return false;
  }

  void unpack_earlier() const {
    const auto warn = [&](const std::string& problem) {
      invocation_.log.warning(problem + "; so those events run again");
    };
    try {
      hdf5::unpack({.from = path_, .to = folder_, .on_problem = warn});
    } catch (const Error& error) {
      warn(error.what());
    }
  }

  std::string path_;
  const Invocation& invocation_;
};

}  // namespace

std::unique_ptr<RunObserver> make_track_files(const Invocation& invocation) {
  const std::string path = invocation.settings.text(option::output);
  if (hdf5::is_hdf5_name(path)) return std::make_unique<PackedTracks>(path, invocation);
  return std::make_unique<TrackFolder>(path, invocation.settings);
}

std::string tracks_path(const std::string& folder, const std::string& name) {
  return folder + (folder.ends_with('/') ? "" : "/") + name + ".tracks.csv";
}

}  // namespace gpureco::standalone
