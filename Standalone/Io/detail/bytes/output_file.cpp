#include "Standalone/Io/detail/bytes/output_file.hpp"

#include <fcntl.h>
#include <fmt/core.h>
#include <sys/stat.h>
#include <unistd.h>

#include <cerrno>
#include <charconv>
#include <csignal>
#include <filesystem>
#include <map>
#include <mutex>
#include <optional>
#include <random>
#include <set>
#include <system_error>
#include <utility>

#include "Base/error.hpp"
#include "Standalone/Io/detail/bytes/fingerprint.hpp"

namespace gpureco::io::detail {
namespace {

namespace fs = std::filesystem;

constexpr std::size_t write_buffer_bytes = std::size_t{1} << 16;

struct StagedPaths {
  std::mutex mutex;
  std::set<std::string> paths;
  std::set<fs::path> swept_folders;
};

/// Never destroyed, because threads may still write while the process exits.
StagedPaths& staged_paths() {
  static StagedPaths& all = *new StagedPaths;
  return all;
}

/// Begins the temporary names of all processes whose ids mean the same as ours.
const std::string& host_prefix() {
  static const std::string& prefix = *new std::string([] {
    std::array<char, 256> host{};
    ::gethostname(host.data(), host.size() - 1);
    std::error_code ignored;
    const std::string ids = fs::read_symlink("/proc/self/ns/pid", ignored);
    return fmt::format(".gpureco-{:x}-", fingerprint_of(host.data() + ids));
  }());
  return prefix;
}

/// Of another machine's file, only its age can tell.
bool has_lost_its_writer(const fs::path& file) {
  constexpr std::chrono::hours longest_pause(24);
  const std::string name = file.filename();
  pid_t writer = 0;
  if (name.starts_with(host_prefix())) {
    std::from_chars(name.data() + host_prefix().size(), name.data() + name.size(), writer);
  }
  if (writer > 0) return ::kill(writer, 0) != 0 && errno == ESRCH;
  std::error_code error;
  const fs::file_time_type written = fs::last_write_time(file, error);
  return !error && fs::file_time_type::clock::now() - written > longest_pause;
}

void remove_parts(const fs::path& folder, bool (*is_stale)(const fs::path&)) {
  std::error_code ignored;
  for (const fs::directory_entry& entry : fs::directory_iterator(folder, ignored)) {
    const std::string name = entry.path().filename();
    if (name.starts_with(".gpureco-") && name.ends_with(".part") && is_stale(entry)) {
      fs::remove(entry, ignored);
    }
  }
}

void sweep_once(const fs::path& folder) {
  std::unique_lock lock(staged_paths().mutex);
  if (!staged_paths().swept_folders.insert(folder).second) return;
  lock.unlock();
  remove_parts(folder, has_lost_its_writer);
}

bool is_stream(const std::string& path) {
  std::error_code ignored;
  return path == "/dev/stdout" || path == "/dev/stderr" || fs::is_other(path, ignored);
}

/// Standard output may be a file, whose offset all who write to it must share.
int open_for_writing(const std::string& path) {
  constexpr mode_t as_umask_allows = 0666;
  if (path == "/dev/stdout") return ::dup(STDOUT_FILENO);
  if (path == "/dev/stderr") return ::dup(STDERR_FILENO);
  return ::open(path.c_str(), O_WRONLY | O_CREAT | O_CLOEXEC, as_umask_allows);
}

fs::path resolved(const std::string& path) {
  std::error_code error;
  const fs::path full = fs::weakly_canonical(fs::absolute(path), error);
  return error ? fs::absolute(path) : full;
}

using FileIdentity = std::pair<dev_t, ino_t>;

std::optional<FileIdentity> identity_of(const std::string& path) {
  struct stat status = {};
  const int result = path == "-" ? ::fstat(STDIN_FILENO, &status) : ::stat(path.c_str(), &status);
  if (result != 0 || !S_ISREG(status.st_mode)) return {};
  return FileIdentity{status.st_dev, status.st_ino};
}

[[noreturn]] void refuse_output(const std::string& output, const std::string& cause) {
  throw Error(ErrorKind::usage, fmt::format("cannot write {}: {}", output, cause));
}

void make_folder(const fs::path& folder, const std::string& output) {
  std::error_code error;
  fs::create_directories(folder, error);
  if (!error && ::access(folder.c_str(), W_OK) != 0) error = {errno, std::generic_category()};
  if (error) refuse_output(output, folder.string() + ": " + error.message());
}

}  // namespace

StagedFile::StagedFile(std::string destination)
    : destination_(std::move(destination)), path_(destination_) {
  if (is_stream(destination_)) return;
  const fs::path target = resolved(destination_);
  std::random_device random;
  path_ =
      target.parent_path() / fmt::format("{}{}-{:08x}.part", host_prefix(), ::getpid(), random());
  target_ = target;
  const std::scoped_lock lock(staged_paths().mutex);
  staged_paths().paths.insert(path_);
}

StagedFile::~StagedFile() {
  if (!target_.empty()) ::unlink(path_.c_str());
  const std::scoped_lock lock(staged_paths().mutex);
  staged_paths().paths.erase(path_);
}

void StagedFile::commit() {
  if (!target_.empty() && ::rename(path_.c_str(), target_.c_str()) != 0) fail();
  target_.clear();
}

void StagedFile::fail() const {
  const int cause = errno;
  throw std::system_error(cause, std::generic_category(), "cannot write " + destination_);
}

OutputFile::OutputFile(std::string destination)
    : staged_(std::move(destination)), descriptor_(open_for_writing(staged_.path())) {
  if (descriptor_ < 0) staged_.fail();
}

OutputFile::~OutputFile() {
  if (descriptor_ >= 0) ::close(descriptor_);
}

void OutputFile::write(std::string_view text) {
  buffer_.append(text);
  if (buffer_.size() >= write_buffer_bytes) flush();
}

void OutputFile::flush() {
  for (std::string_view rest = buffer_; !rest.empty();) {
    const ssize_t count = ::write(descriptor_, rest.data(), rest.size());
    if (count < 0 && errno != EINTR) staged_.fail();
    if (count > 0) rest.remove_prefix(static_cast<std::size_t>(count));
  }
  buffer_.clear();
}

void OutputFile::commit() {
  flush();
  // A network file system reports a full disk only here.
  if (::close(std::exchange(descriptor_, -1)) != 0) staged_.fail();
  staged_.commit();
}

void write_file(const std::string& path, std::string_view text) {
  OutputFile file(path);
  file.write(text);
  file.commit();
}

void remove_abandoned_files(const std::string& folder) {
  remove_parts(folder, [](const fs::path&) { return true; });
}

void remove_staged_files() {
  const std::scoped_lock lock(staged_paths().mutex);
  for (const std::string& path : staged_paths().paths) ::unlink(path.c_str());
}

void prepare_outputs(std::span<const std::string> outputs, std::span<const std::string> inputs) {
  std::map<FileIdentity, std::string> read;
  for (const std::string& input : inputs) {
    if (const auto identity = identity_of(input)) read.emplace(*identity, input);
  }
  std::set<std::string> written;
  std::map<fs::path, std::string> folders;
  for (const std::string& output : outputs) {
    if (is_stream(output)) continue;
    const fs::path target = resolved(output);
    if (const auto identity = identity_of(target); identity && read.contains(*identity)) {
      refuse_output(output, "it would overwrite the input " + read.at(*identity));
    }
    if (!written.insert(target).second) refuse_output(output, "two outputs have this name");
    folders.emplace(target.parent_path(), output);
  }
  for (const auto& [folder, output] : folders) {
    make_folder(folder, output);
    sweep_once(folder);
  }
  for (const std::string& target : written) {
    std::error_code ignored;
    if (fs::is_directory(target, ignored)) refuse_output(target, "it is a folder");
  }
}

}  // namespace gpureco::io::detail
