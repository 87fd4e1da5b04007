#include "Backends/driver_environment.hpp"

#include <sys/stat.h>
#include <unistd.h>

#include <cerrno>
#include <cstdlib>
#include <string>

namespace gpureco::detail {
namespace {

std::string variable_or(const char* name, const std::string& otherwise) {
  const char* const value = std::getenv(name);
  return value == nullptr || *value == '\0' ? otherwise : value;
}

/// Whether the folder, which need not exist yet, could be written.
bool is_writable(std::string folder) {
  while (access((folder + "/").c_str(), W_OK) != 0) {
    const std::size_t slash = folder.rfind('/');
    if (errno != ENOENT || slash == std::string::npos) return false;
    folder.erase(slash);
  }
  return true;
}

/// The driver will run what the folder holds, so nobody else may be able to write there.
bool make_private_folder(const std::string& folder) {
  mkdir(folder.c_str(), S_IRWXU);
  struct stat status {};
  return lstat(folder.c_str(), &status) == 0 && S_ISDIR(status.st_mode) &&
         status.st_uid == geteuid() && (status.st_mode & (S_IWGRP | S_IWOTH)) == 0;
}

}  // namespace

void give_drivers_a_writable_cache() {
  if (std::getenv("POCL_CACHE_DIR") != nullptr) return;
  const std::string cache = variable_or("XDG_CACHE_HOME", variable_or("HOME", "/tmp") + "/.cache");
  if (is_writable(cache + "/pocl")) return;
  const std::string folder =
      variable_or("TMPDIR", "/tmp") + "/gpureco-pocl-" + std::to_string(geteuid());
  if (make_private_folder(folder)) setenv("POCL_CACHE_DIR", folder.c_str(), 1);
}

}  // namespace gpureco::detail
