#include "Backends/Cuda/api.hpp"

#include <dlfcn.h>
#include <fmt/core.h>

#include <algorithm>
#include <array>

namespace gpureco::cuda {
namespace {

constexpr const char* driver_file = "libcuda.so.1";

template <class Signature>
void resolve(Function<Signature>& function, void* library, const char* symbol) {
  function.address = reinterpret_cast<Signature*>(dlsym(library, symbol));
  if (function.address != nullptr) return;
  throw Error(ErrorKind::no_device,
              fmt::format("{} lacks {}; install a newer NVIDIA driver", driver_file, symbol));
}

Driver load_driver() {
  void* const library = dlopen(driver_file, RTLD_NOW | RTLD_LOCAL | RTLD_NODELETE);
  if (library == nullptr) {
    throw Error(ErrorKind::no_device,
                fmt::format("there is no NVIDIA driver ({}); install one", dlerror()));
  }
  Driver driver;
  // cuda.h's macros turn a name into the symbol of its current version before it is quoted.
#define GR_QUOTED(symbol) #symbol
#define GR_RESOLVE(function) resolve(driver.function, library, GR_QUOTED(function));
  GR_CUDA_FUNCTIONS(GR_RESOLVE)
#undef GR_RESOLVE
#undef GR_QUOTED
  return driver;
}

/// As "CUDA_ERROR_OUT_OF_MEMORY (2: out of memory)".
std::string describe_code(CUresult code) {
  const char* name = nullptr;
  const char* meaning = nullptr;
  if (cu().cuGetErrorName(code, &name).failed() || cu().cuGetErrorString(code, &meaning).failed())
    return fmt::format("the code {}", static_cast<int>(code));
  return fmt::format("{} ({}: {})", name, static_cast<int>(code), meaning);
}

}  // namespace

const Driver& cu() {
  static const Driver driver = load_driver();
  return driver;
}

// Those of which cuda.h says that they leave the process in an inconsistent state. They stand as
// numbers because older headers lack some of the names.
bool Outcome::is_sticky() const {
  constexpr std::array sticky{226, 700, 702, 710, 714, 715, 716, 717, 718, 719, 721, 810, 911};
  return std::ranges::count(sticky, static_cast<int>(code)) != 0;
}

Error Outcome::error(std::string_view subject) const {
  constexpr std::string_view aftermath =
      ". Any kernel that was running may be the cause, and CUDA may refuse all work until the "
      "process is restarted";
  return {ErrorKind::device,
          fmt::format("{}{}{} failed with {}{}", call, subject.empty() ? "" : " of ", subject,
                      describe_code(code), is_sticky() ? aftermath : "")};
}

}  // namespace gpureco::cuda
