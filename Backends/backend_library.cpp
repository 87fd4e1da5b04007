#include "Backends/backend_library.hpp"

#include <dlfcn.h>
#include <fmt/core.h>
#include <libgen.h>
#include <unistd.h>

#include <array>
#include <climits>
#include <cstdlib>
#include <string_view>
#include <vector>

#include "Base/detail/util/process_mark.hpp"
#include "Base/error.hpp"

namespace gpureco::detail {
namespace {

/// Where the dynamic linker looks on behalf of the program or library that holds this code. dlopen
/// would search there too, but not under a sanitizer, which then is its caller.
std::vector<std::string> linker_folders() {
  Dl_info symbol{};
  void* self = nullptr;
  dladdr1(reinterpret_cast<void*>(&linker_folders), &symbol, &self, RTLD_DL_LINKMAP);
  Dl_serinfo sizes{};
  if (self == nullptr || dlinfo(self, RTLD_DI_SERINFOSIZE, &sizes) != 0) return {};
  // The list and its texts follow the first element.
  std::vector<Dl_serinfo> list(sizes.dls_size / sizeof sizes + 1, sizes);
  if (dlinfo(self, RTLD_DI_SERINFO, list.data()) != 0) return {};
  std::vector<std::string> folders;
  const Dl_serpath* const paths = list.front().dls_serpath;
  for (const Dl_serpath& path : std::span(paths, sizes.dls_cnt)) {
    if (*path.dls_name == '/') folders.emplace_back(path.dls_name);
  }
  return folders;
}

std::vector<std::string> search_path() {
  std::vector<std::string> folders;
  const char* const chosen = secure_getenv("GPURECO_BACKEND_PATH");
  if (chosen != nullptr && *chosen != '\0') folders.emplace_back(chosen);
  std::array<char, PATH_MAX> program{};
  if (readlink("/proc/self/exe", program.data(), program.size() - 1) > 0) {
    const std::string_view folder = dirname(program.data());
    if (folder.ends_with("/bin"))
      folders.push_back(fmt::format("{}/../{}", folder, GPURECO_LIBDIR));
  }
  for (std::string& folder : linker_folders()) folders.push_back(std::move(folder));
  return folders;
}

const BackendLibrary& open_library(const std::string& path) {
  void* const handle = dlopen(path.c_str(), RTLD_NOW | RTLD_LOCAL | RTLD_NODELETE);
  void* const entry = handle == nullptr ? nullptr : dlsym(handle, "gpureco_backend_library");
  if (entry == nullptr) {
    throw Error(ErrorKind::no_device, fmt::format("cannot load {}: {}", path, dlerror()));
  }
  return *reinterpret_cast<decltype(&gpureco_backend_library)>(entry)();
}

}  // namespace

std::string find_library(const std::string& file) {
  for (const std::string& folder : search_path()) {
    std::string path = folder + (folder.ends_with('/') ? "" : "/") + file;
    if (access(path.c_str(), F_OK) == 0) return path;
  }
  throw Error(ErrorKind::no_device,
              fmt::format("{} was not found. If gpureco was built with it, set "
                          "GPURECO_BACKEND_PATH to its folder",
                          file));
}

std::unique_ptr<backend::Backend> load_backend(const std::string& name) {
  static const ProcessMark first_caller;
  if (first_caller.is_inherited()) {
    throw Error(ErrorKind::no_device,
                "the drivers were started before fork(), and do not work in the child; fork before "
                "the first Reconstruction, or give the parent's backend = cpu");
  }
  const std::string path = find_library(fmt::format("libgpureco_{}.so", name));
  const BackendLibrary& library = open_library(path);
  if (library.interface_version != backend::interface_version ||
      library.release != std::string_view(GPURECO_VERSION)) {
    throw Error(ErrorKind::no_device,
                fmt::format("{} is of gpureco {} (interface {}), and this is {} (interface {}); "
                            "install both from one build",
                            path, library.release, library.interface_version, GPURECO_VERSION,
                            backend::interface_version));
  }
  return library.create();
}

}  // namespace gpureco::detail
