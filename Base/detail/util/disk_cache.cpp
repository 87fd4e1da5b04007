#include "Base/detail/util/disk_cache.hpp"

#include <fcntl.h>
#include <fmt/core.h>
#include <sys/stat.h>
#include <unistd.h>

#include <algorithm>
#include <cstdlib>
#include <filesystem>
#include <fstream>
#include <functional>
#include <vector>

namespace gpureco::detail {
namespace {

namespace fs = std::filesystem;

constexpr std::size_t max_entry_bytes = std::size_t{1} << 28U;

/// An entry is this and the binary. The checksum matters: drivers crash on damaged binaries.
std::string entry_header(std::string_view key, std::string_view binary) {
  return fmt::format("gpureco program 1\n{}{:016x}\n", key, std::hash<std::string_view>{}(binary));
}

/// Empty unless it is the user's own file, because the driver will run what it holds.
std::string read_entry(int descriptor) {
  struct stat status {};
  if (fstat(descriptor, &status) != 0 || !S_ISREG(status.st_mode)) return {};
  const auto size = static_cast<std::size_t>(status.st_size);
  if (status.st_uid != geteuid() || size > max_entry_bytes) return {};
  std::string content(size, '\0');
  if (read(descriptor, content.data(), size) != status.st_size) return {};
  return content;
}

/// The file is opened once, because another process may rename a new one into its place.
std::string read_entry(const std::string& path) {
  const int descriptor = open(path.c_str(), O_RDONLY | O_CLOEXEC | O_NONBLOCK);
  if (descriptor < 0) return {};
  std::string content = read_entry(descriptor);
  close(descriptor);
  return content;
}

bool write_entry(const std::string& path, std::string_view header, std::string_view binary) {
  std::string temporary = path + ".XXXXXX";
  const int descriptor = mkstemp(temporary.data());
  if (descriptor < 0) return false;
  close(descriptor);
  std::ofstream file(temporary, std::ios::binary);
  file << header << binary;
  file.close();
  std::error_code error;
  if (file) fs::rename(temporary, path, error);
  if (file && !error) return true;
  fs::remove(temporary, error);
  return false;
}

/// Also takes the temporary files of killed processes, once they are old.
void remove_old_entries(const std::string& folder, std::string_view extension) {
  std::error_code error;
  std::vector<std::pair<fs::file_time_type, fs::path>> entries;
  for (fs::directory_iterator entry(folder, error); entry != fs::end(entry);
       entry.increment(error)) {
    if (entry->path().filename().string().find(extension) == std::string::npos) continue;
    entries.emplace_back(entry->last_write_time(error), entry->path());
  }
  std::ranges::sort(entries, std::greater());
  for (std::size_t index = DiskCache::max_entries; index < entries.size(); ++index) {
    fs::remove(entries[index].second, error);
  }
}

}  // namespace

std::string default_cache_folder(const char* cache_home, const char* home) {
  if (cache_home != nullptr && *cache_home == '/') return fmt::format("{}/gpureco", cache_home);
  if (home != nullptr && *home == '/') return fmt::format("{}/.cache/gpureco", home);
  return {};
}

std::string default_cache_folder() {
  return default_cache_folder(std::getenv("XDG_CACHE_HOME"), std::getenv("HOME"));
}

std::optional<std::string> DiskCache::find(std::string_view key) const {
  if (folder_.empty()) return std::nullopt;
  const std::string path = path_of(key);
  std::string entry = read_entry(path);
  const std::size_t header_size = entry_header(key, {}).size();
  if (entry.size() <= header_size) return std::nullopt;
  if (!entry.starts_with(entry_header(key, std::string_view(entry).substr(header_size)))) {
    return std::nullopt;
  }
  std::error_code ignored;
  fs::last_write_time(path, fs::file_time_type::clock::now(), ignored);
  entry.erase(0, header_size);
  return entry;
}

bool DiskCache::store(std::string_view key, std::string_view binary) const {
  if (folder_.empty()) return false;
  std::error_code ignored;
  fs::create_directories(folder_, ignored);
  if (!write_entry(path_of(key), entry_header(key, binary), binary)) return false;
  remove_old_entries(folder_, extension_);
  return true;
}

std::string DiskCache::path_of(std::string_view key) const {
  return fmt::format("{}/{:016x}{}", folder_, std::hash<std::string_view>{}(key), extension_);
}

}  // namespace gpureco::detail
