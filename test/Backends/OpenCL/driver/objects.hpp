// The inside of the test driver. Every handle is an Object, which may wrap one of PoCL's.
#pragma once

#include <CL/cl_icd.h>

#include <atomic>
#include <condition_variable>
#include <cstring>
#include <map>
#include <mutex>

#include "test/Backends/OpenCL/driver/script.hpp"

namespace gpureco::test::driver {

const cl_icd_dispatch& dispatch();
void add_platform_calls(cl_icd_dispatch& table);
void add_program_calls(cl_icd_dispatch& table);
void add_queue_calls(cl_icd_dispatch& table);

struct Object {
  const cl_icd_dispatch* table = &dispatch();  // The loader reads the first word of a handle.
  void* real = nullptr;
  std::atomic<int> references = 1;
};

struct DeviceObject : Object {
  Device script;
  cl_platform_id platform = nullptr;
};

struct MemoryObject : Object {
  bool has_room = true;
  std::vector<std::byte> mapped;  ///< Where there is no PoCL buffer to map.
};

struct State {
  std::mutex mutex;
  std::condition_variable changed;
  std::condition_variable never;
  Script script;
  Record record;
  bool is_lost = false;
  std::map<std::string_view, long> calls;
  std::array<Object, platform_count> platforms;
  std::vector<DeviceObject*> devices;
  std::atomic<long> live_handles = 0;
};

State& state();
const cl_icd_dispatch& pocl();
cl_device_id pocl_device();
cl_context pocl_context();

/// Counts a call, blocks it if the script says so, and tells whether it is the one to fail.
bool fails(std::string_view function);
constexpr cl_int injected_error = CL_OUT_OF_RESOURCES;

/// Lets go of the commands that `Kernels::never_finish` held.
void finish_held_kernels();

template <class T = Object, class Handle>
T& object(Handle handle) {
  return *static_cast<T*>(reinterpret_cast<Object*>(handle));
}

template <class Handle>
Handle real(Handle handle) {
  return static_cast<Handle>(object(handle).real);
}

template <class Handle>
Handle refuse(cl_int code, cl_int* status) {
  if (status != nullptr) *status = code;
  return nullptr;
}

/// A new handle. When the script forwards, it wraps what `create(&status)` gives.
template <class Handle, class T = Object, class Create>
Handle make(cl_int* status, Create create) {
  cl_int code = CL_SUCCESS;
  void* const wrapped = state().script.forwards ? create(&code) : nullptr;
  if (code != CL_SUCCESS) return refuse<Handle>(code, status);
  Object* const made = new T;
  made->real = wrapped;
  ++state().live_handles;
  if (status != nullptr) *status = CL_SUCCESS;
  return reinterpret_cast<Handle>(made);
}

template <class Handle>
cl_int retain(Handle handle) {
  ++object(handle).references;
  return CL_SUCCESS;
}

template <class T, class Handle, class Release>
void drop(Handle handle, Release cl_icd_dispatch::*release_real) {
  if (--object(handle).references > 0) return;
  if (real(handle) != nullptr) (pocl().*release_real)(real(handle));
  delete &object<T>(handle);
  --state().live_handles;
}

/// A release that is told to fail still releases: no caller could do better than to ask once.
template <class T = Object, class Handle, class Release>
cl_int release(std::string_view function, Handle handle, Release cl_icd_dispatch::*release_real) {
  const bool failed = fails(function);
  drop<T>(handle, release_real);
  return failed ? injected_error : CL_SUCCESS;
}

/// Where a clGet...Info call wants its answer.
struct Reply {
  std::size_t capacity;
  void* value;
  std::size_t* size;

  cl_int bytes(const void* data, std::size_t count) const {
    if (value != nullptr && capacity < count) return CL_INVALID_VALUE;
    if (value != nullptr) std::memcpy(value, data, count);
    if (size != nullptr) *size = count;
    return CL_SUCCESS;
  }
  cl_int text(const std::string& answer) const { return bytes(answer.c_str(), answer.size() + 1); }
  template <class T>
  cl_int plain(T answer) const {
    return bytes(&answer, sizeof(T));  // NOLINT(bugprone-sizeof-expression): handles are pointers
  }
};

}  // namespace gpureco::test::driver
