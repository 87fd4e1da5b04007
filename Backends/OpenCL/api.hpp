// The OpenCL C API, with checked calls and owned handles.
#pragma once

#include <CL/cl.h>

#include <memory>
#include <string>
#include <string_view>
#include <type_traits>

#include "Base/error.hpp"
#include "Base/log.hpp"

namespace gpureco::opencl {

/// As "CL_OUT_OF_RESOURCES (-5)".
std::string describe_code(cl_int code);

/// `subject` is what the call was about, such as a kernel's name.
Error call_error(cl_int code, std::string_view call, std::string_view subject = {});

inline void check(cl_int code, std::string_view call, std::string_view subject = {}) {
  if (code != CL_SUCCESS) throw call_error(code, call, subject);
}

/// For calls in destructors, which cannot throw.
void check_or_warn(cl_int code, std::string_view call, const Logger& log) noexcept;

/// Stands in for the wrappers of opencl.hpp, which drop the result of a release.
struct Release {
  const Logger* log = nullptr;  ///< Outlives the handle.
  void operator()(cl_context handle) const;
  void operator()(cl_command_queue handle) const;
  void operator()(cl_mem handle) const;
  void operator()(cl_program handle) const;
  void operator()(cl_kernel handle) const;
  void operator()(cl_event handle) const;
};

template <class Handle>
using Owned = std::unique_ptr<std::remove_pointer_t<Handle>, Release>;

/// Calls a clCreate function with `arguments` and the address for its status.
template <class Function, class... Arguments>
auto create(const Logger& log, std::string_view call, Function function, Arguments... arguments) {
  cl_int code = CL_SUCCESS;
  auto* const handle = function(arguments..., &code);
  check(code, call);
  return Owned<decltype(function(arguments..., &code))>(handle, Release{&log});
}

/// Calls a clGet...Info function with `arguments`, for a value of a fixed size.
template <class T, class Function, class... Arguments>
T query(std::string_view call, Function function, Arguments... arguments) {
  T value{};
  check(function(arguments..., sizeof value, &value, nullptr), call);
  return value;
}

/// The same for a text of any length, without the blanks that some drivers pad it with.
template <class Function, class... Arguments>
std::string query_text(std::string_view call, Function function, Arguments... arguments) {
  std::size_t size = 0;
  check(function(arguments..., 0, nullptr, &size), call);
  std::string text(size, '\0');
  if (size > 0) check(function(arguments..., size, text.data(), nullptr), call);
  constexpr std::string_view padding(" \n\0", 3);
  text.erase(text.find_last_not_of(padding) + 1);
  return text.erase(0, text.find_first_not_of(padding));
}

}  // namespace gpureco::opencl
