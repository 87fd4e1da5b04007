#include <dlfcn.h>

#include <cstdlib>
#include <cstring>
#include <stdexcept>

#include "test/Backends/OpenCL/driver/objects.hpp"

namespace gpureco::test::driver {
namespace {

cl_platform_id load_pocl() {
  void* const library = dlopen("libpocl.so.2", RTLD_NOW | RTLD_LOCAL);
  if (library == nullptr) throw std::runtime_error("the test driver needs PoCL's libpocl.so.2");
  const auto address_of =
      reinterpret_cast<void* (*)(const char*)>(dlsym(library, "clGetExtensionFunctionAddress"));
  const auto list =
      reinterpret_cast<clIcdGetPlatformIDsKHR_fn>(address_of("clIcdGetPlatformIDsKHR"));
  cl_platform_id platform = nullptr;
  list(1, &platform, nullptr);
  return platform;
}

cl_platform_id pocl_platform() {
  static auto* const platform = load_pocl();
  return platform;
}

void begin(State& shared, const Script& script) {
  shared.script = script;
  shared.record = {};
  shared.is_lost = false;
  shared.calls.clear();
  for (const DeviceObject* device : shared.devices) delete device;
  shared.devices.clear();
  for (std::size_t index = 0; index < platform_count; ++index) {
    for (const Device& device : script.platforms.at(index)) {
      DeviceObject& added = *shared.devices.emplace_back(new DeviceObject);
      added.script = device;
      added.platform = reinterpret_cast<cl_platform_id>(&shared.platforms.at(index));
    }
  }
}

Script first_script() {
  const char* const words = std::getenv("GPURECO_TEST_SCRIPT");
  const auto has = [&](const char* word) { return words != nullptr && std::strstr(words, word); };
  Script script;
  script.is_slow = has("slow");
  script.forwards = has("forwards");
  Device& first = script.platforms[0][0];
  first.crashes = has("crashes");
  first.spoils_reads = has("wrong");
  if (has("inexact")) first.float_config = CL_FP_DENORM;
  if (has("fatal-il")) {
    first.il_version = "SPIR-V_1.0 SPIR-V_1.1 SPIR-V_1.2";
    script.il = Il::crashes;
  }
  if (has("second")) script.platforms[1] = {{.name = "Second GPU", .compute_units = 1}};
  return script;
}

State* first_state() {
  auto* const shared = new State;
  begin(*shared, first_script());
  return shared;
}

}  // namespace

// Never destroyed: a thread that a stuck device left behind may still be inside the driver.
State& state() {
  static auto* const shared = first_state();
  return *shared;
}

const cl_icd_dispatch& dispatch() {
  static const cl_icd_dispatch table = [] {
    cl_icd_dispatch calls{};
    add_platform_calls(calls);
    add_program_calls(calls);
    add_queue_calls(calls);
    return calls;
  }();
  return table;
}

const cl_icd_dispatch& pocl() { return **reinterpret_cast<cl_icd_dispatch**>(pocl_platform()); }

cl_device_id pocl_device() {
  cl_device_id device = nullptr;
  pocl().clGetDeviceIDs(pocl_platform(), CL_DEVICE_TYPE_ALL, 1, &device, nullptr);
  return device;
}

cl_context pocl_context() {
  static auto* const device = pocl_device();
  static auto* const context = pocl().clCreateContext({}, 1, &device, {}, {}, {});
  return context;
}

bool fails(std::string_view function) {
  State& shared = state();
  std::unique_lock lock(shared.mutex);
  ++shared.calls[function];
  while (function == shared.script.blocking_call) shared.never.wait(lock);
  if (++shared.record.calls != shared.script.failing_call) return shared.is_lost;
  shared.record.failed_call = function;
  return true;
}

void install() {
  Dl_info self{};
  dladdr(reinterpret_cast<void*>(&install), &self);
  setenv("OCL_ICD_VENDORS", self.dli_fname, 1);
  setenv("OCL_ICD_PLATFORM_SORT", "none", 1);
}

void play(const Script& script) {
  const std::scoped_lock lock(state().mutex);
  begin(state(), script);
}

void set_kernels(Kernels kernels) {
  {
    const std::scoped_lock lock(state().mutex);
    state().script.kernels = kernels;
  }
  if (kernels != Kernels::never_finish) finish_held_kernels();
}

void lose_device() {
  const std::scoped_lock lock(state().mutex);
  state().is_lost = true;
}

Record record() {
  const std::scoped_lock lock(state().mutex);
  return state().record;
}

long calls_of(std::string_view function) {
  const std::scoped_lock lock(state().mutex);
  const auto found = state().calls.find(function);
  return found == state().calls.end() ? 0 : found->second;
}

long live_handles() { return state().live_handles; }

}  // namespace gpureco::test::driver
