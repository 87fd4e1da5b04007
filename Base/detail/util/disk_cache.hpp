// Built programs and verdicts on disk. The cache only ever saves time: whatever is wrong with it is
// a miss.
#pragma once

#include <cstddef>
#include <optional>
#include <string>
#include <string_view>
#include <utility>

namespace gpureco::detail {

/// The user's cache folder for these values of XDG_CACHE_HOME and HOME, which may be null.
/// Empty if there is none.
std::string default_cache_folder(const char* cache_home, const char* home);
/// For those of this process.
std::string default_cache_folder();

class DiskCache {
 public:
  /// The entries that were used longest ago go when there are more.
  static constexpr std::size_t max_entries = 64;

  /// With an empty folder it keeps nothing. Caches with other extensions may share the folder.
  DiskCache(std::string folder, std::string_view extension)
      : folder_(std::move(folder)), extension_(extension) {}

  [[nodiscard]] const std::string& folder() const { return folder_; }
  [[nodiscard]] std::optional<std::string> find(std::string_view key) const;
  /// Whether it was written. Other processes see the old entry or the new one, never a part.
  [[nodiscard]] bool store(std::string_view key, std::string_view binary) const;

 private:
  [[nodiscard]] std::string path_of(std::string_view key) const;
  std::string folder_;
  std::string_view extension_;
};

}  // namespace gpureco::detail
