#include "Backends/OpenCL/api.hpp"

#include <CL/cl_ext.h>
#include <fmt/core.h>

#include <utility>

namespace gpureco::opencl {
namespace {

#define GR_NAMED(code) std::pair<cl_int, std::string_view>(code, #code)
constexpr std::pair<cl_int, std::string_view> code_names[] = {
    GR_NAMED(CL_DEVICE_NOT_FOUND),
    GR_NAMED(CL_DEVICE_NOT_AVAILABLE),
    GR_NAMED(CL_COMPILER_NOT_AVAILABLE),
    GR_NAMED(CL_MEM_OBJECT_ALLOCATION_FAILURE),
    GR_NAMED(CL_OUT_OF_RESOURCES),
    GR_NAMED(CL_OUT_OF_HOST_MEMORY),
    GR_NAMED(CL_PROFILING_INFO_NOT_AVAILABLE),
    GR_NAMED(CL_MEM_COPY_OVERLAP),
    GR_NAMED(CL_IMAGE_FORMAT_MISMATCH),
    GR_NAMED(CL_IMAGE_FORMAT_NOT_SUPPORTED),
    GR_NAMED(CL_BUILD_PROGRAM_FAILURE),
    GR_NAMED(CL_MAP_FAILURE),
    GR_NAMED(CL_MISALIGNED_SUB_BUFFER_OFFSET),
    GR_NAMED(CL_EXEC_STATUS_ERROR_FOR_EVENTS_IN_WAIT_LIST),
    GR_NAMED(CL_COMPILE_PROGRAM_FAILURE),
    GR_NAMED(CL_LINKER_NOT_AVAILABLE),
    GR_NAMED(CL_LINK_PROGRAM_FAILURE),
    GR_NAMED(CL_DEVICE_PARTITION_FAILED),
    GR_NAMED(CL_KERNEL_ARG_INFO_NOT_AVAILABLE),
    GR_NAMED(CL_INVALID_VALUE),
    GR_NAMED(CL_INVALID_DEVICE_TYPE),
    GR_NAMED(CL_INVALID_PLATFORM),
    GR_NAMED(CL_INVALID_DEVICE),
    GR_NAMED(CL_INVALID_CONTEXT),
    GR_NAMED(CL_INVALID_QUEUE_PROPERTIES),
    GR_NAMED(CL_INVALID_COMMAND_QUEUE),
    GR_NAMED(CL_INVALID_HOST_PTR),
    GR_NAMED(CL_INVALID_MEM_OBJECT),
    GR_NAMED(CL_INVALID_IMAGE_FORMAT_DESCRIPTOR),
    GR_NAMED(CL_INVALID_IMAGE_SIZE),
    GR_NAMED(CL_INVALID_SAMPLER),
    GR_NAMED(CL_INVALID_BINARY),
    GR_NAMED(CL_INVALID_BUILD_OPTIONS),
    GR_NAMED(CL_INVALID_PROGRAM),
    GR_NAMED(CL_INVALID_PROGRAM_EXECUTABLE),
    GR_NAMED(CL_INVALID_KERNEL_NAME),
    GR_NAMED(CL_INVALID_KERNEL_DEFINITION),
    GR_NAMED(CL_INVALID_KERNEL),
    GR_NAMED(CL_INVALID_ARG_INDEX),
    GR_NAMED(CL_INVALID_ARG_VALUE),
    GR_NAMED(CL_INVALID_ARG_SIZE),
    GR_NAMED(CL_INVALID_KERNEL_ARGS),
    GR_NAMED(CL_INVALID_WORK_DIMENSION),
    GR_NAMED(CL_INVALID_WORK_GROUP_SIZE),
    GR_NAMED(CL_INVALID_WORK_ITEM_SIZE),
    GR_NAMED(CL_INVALID_GLOBAL_OFFSET),
    GR_NAMED(CL_INVALID_EVENT_WAIT_LIST),
    GR_NAMED(CL_INVALID_EVENT),
    GR_NAMED(CL_INVALID_OPERATION),
    GR_NAMED(CL_INVALID_GL_OBJECT),
    GR_NAMED(CL_INVALID_BUFFER_SIZE),
    GR_NAMED(CL_INVALID_MIP_LEVEL),
    GR_NAMED(CL_INVALID_GLOBAL_WORK_SIZE),
    GR_NAMED(CL_INVALID_PROPERTY),
    GR_NAMED(CL_INVALID_IMAGE_DESCRIPTOR),
    GR_NAMED(CL_INVALID_COMPILER_OPTIONS),
    GR_NAMED(CL_INVALID_LINKER_OPTIONS),
    GR_NAMED(CL_INVALID_DEVICE_PARTITION_COUNT),
    GR_NAMED(CL_INVALID_PIPE_SIZE),
    GR_NAMED(CL_INVALID_DEVICE_QUEUE),
    GR_NAMED(CL_INVALID_SPEC_ID),
    GR_NAMED(CL_MAX_SIZE_RESTRICTION_EXCEEDED),
    GR_NAMED(CL_PLATFORM_NOT_FOUND_KHR),
};
#undef GR_NAMED

}  // namespace

std::string describe_code(cl_int code) {
  for (const auto& [known, name] : code_names) {
    if (known == code) return fmt::format("{} ({})", name, code);
  }
  return fmt::format("a code of the driver's own ({})", code);
}

Error call_error(cl_int code, std::string_view call, std::string_view subject) {
  return {ErrorKind::device,
          fmt::format("{}{}{} failed with {}", call, subject.empty() ? "" : " of ", subject,
                      describe_code(code))};
}

void check_or_warn(cl_int code, std::string_view call, const Logger& log) noexcept {
  if (code != CL_SUCCESS) log.warning(call_error(code, call).what());
}

void Release::operator()(cl_context handle) const {
  check_or_warn(clReleaseContext(handle), "clReleaseContext", *log);
}
void Release::operator()(cl_command_queue handle) const {
  check_or_warn(clReleaseCommandQueue(handle), "clReleaseCommandQueue", *log);
}
void Release::operator()(cl_mem handle) const {
  check_or_warn(clReleaseMemObject(handle), "clReleaseMemObject", *log);
}
void Release::operator()(cl_program handle) const {
  check_or_warn(clReleaseProgram(handle), "clReleaseProgram", *log);
}
void Release::operator()(cl_kernel handle) const {
  check_or_warn(clReleaseKernel(handle), "clReleaseKernel", *log);
}
void Release::operator()(cl_event handle) const {
  check_or_warn(clReleaseEvent(handle), "clReleaseEvent", *log);
}

}  // namespace gpureco::opencl
