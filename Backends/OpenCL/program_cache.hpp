// Built programs on disk. The cache only ever saves time: whatever is wrong with it is a miss.
#pragma once

#include <cstddef>
#include <optional>
#include <string>
#include <string_view>
#include <utility>

namespace gpureco::opencl {

/// The user's cache folder for these values of XDG_CACHE_HOME and HOME, which may be null.
/// Empty if there is none.
std::string default_cache_folder(const char* cache_home, const char* home);

class ProgramCache {
 public:
  /// The entries that were used longest ago go when there are more.
  static constexpr std::size_t max_entries = 64;

  /// With an empty folder it keeps nothing.
  explicit ProgramCache(std::string folder) : folder_(std::move(folder)) {}

  [[nodiscard]] const std::string& folder() const { return folder_; }
  [[nodiscard]] std::optional<std::string> find(std::string_view key) const;
  /// Whether it was written. Other processes see the old entry or the new one, never a part.
  [[nodiscard]] bool store(std::string_view key, std::string_view binary) const;

 private:
  [[nodiscard]] std::string path_of(std::string_view key) const;
  std::string folder_;
};

}  // namespace gpureco::opencl
