#include "Backends/OpenCL/program.hpp"

#include <fmt/core.h>

#include <array>
#include <utility>

#include "Backends/OpenCL/memory.hpp"

namespace gpureco::opencl {
namespace {

Owned<cl_program> program_from_code(const Context& context, const Recipe& recipe) {
  const char* code = recipe.code.data();
  const std::size_t size = recipe.code.size();
  if (recipe.is_spirv) {
    return create(context.log(), "clCreateProgramWithIL", clCreateProgramWithIL, context.handle(),
                  code, size);
  }
  return create(context.log(), "clCreateProgramWithSource", clCreateProgramWithSource,
                context.handle(), 1U, &code, &size);
}

Owned<cl_program> program_from_binary(const Context& context, std::string_view binary) {
  const auto* bytes = reinterpret_cast<const unsigned char*>(binary.data());
  const std::size_t size = binary.size();
  auto* const device = context.device();
  return create(context.log(), "clCreateProgramWithBinary", clCreateProgramWithBinary,
                context.handle(), 1U, &device, &size, &bytes, nullptr);
}

std::string build_log(cl_program program, cl_device_id device) {
  try {
    return query_text("clGetProgramBuildInfo", clGetProgramBuildInfo, program, device,
                      CL_PROGRAM_BUILD_LOG);
  } catch (const Error& error) {
    return fmt::format("(not available: {})", error.what());
  }
}

}  // namespace

BuiltProgram::BuiltProgram(SharedContext context, const Module& module, const Recipe& recipe,
                           std::string_view binary)
    : context_(std::move(context)),
      origin_(recipe.origin()),
      handle_(binary.empty() ? program_from_code(*context_, recipe)
                             : program_from_binary(*context_, binary)) {
  build(recipe.flags);
  for (const detail::KernelInfo& kernel : module.kernels) add_kernel(kernel.name);
}

void BuiltProgram::build(const std::string& flags) {
  auto* const device = context_->device();
  const cl_int code = clBuildProgram(handle_.get(), 1, &device, flags.c_str(), nullptr, nullptr);
  if (code == CL_SUCCESS) return;
  throw Error(ErrorKind::build, fmt::format("{}, with the options '{}'. The build log:\n{}",
                                            call_error(code, "clBuildProgram").what(), flags,
                                            build_log(handle_.get(), device)));
}

void BuiltProgram::add_kernel(std::string_view name) {
  const std::string entry = fmt::format("gr_{}", name);
  Kernel& kernel = kernels_.emplace_back();
  kernel.name = name;
  kernel.handle = create(context_->log(), fmt::format("clCreateKernel of {}", name), clCreateKernel,
                         handle_.get(), entry.c_str());
  kernel.max_group_size = static_cast<u32>(
      query<std::size_t>("clGetKernelWorkGroupInfo", clGetKernelWorkGroupInfo, kernel.handle.get(),
                         context_->device(), CL_KERNEL_WORK_GROUP_SIZE));
}

std::string BuiltProgram::binary() const {
  constexpr std::string_view call = "clGetProgramInfo";
  std::string bytes(
      query<std::size_t>(call, clGetProgramInfo, handle_.get(), CL_PROGRAM_BINARY_SIZES), '\0');
  if (bytes.empty()) return bytes;
  char* to = bytes.data();
  check(clGetProgramInfo(handle_.get(), CL_PROGRAM_BINARIES, sizeof to, &to, nullptr), call);
  return bytes;
}

cl_event BuiltProgram::enqueue(cl_command_queue queue, const backend::Launch& launch) {
  const std::array memories{DeviceMemory::handle_of(launch.slot),
                            DeviceMemory::handle_of(launch.permanent),
                            DeviceMemory::handle_of(launch.constants)};
  const std::size_t group_size = launch.shape.group_size;
  const std::size_t threads = group_size * launch.shape.groups;
  Kernel& kernel = kernels_[launch.kernel];
  const auto set = [&kernel](cl_uint index, std::size_t size, const void* value) {
    check(clSetKernelArg(kernel.handle.get(), index, size, value), "clSetKernelArg", kernel.name);
  };

  const std::scoped_lock lock(kernel.mutex);
  for (cl_uint index = 0; index < memories.size(); ++index)
    set(index, sizeof(cl_mem), &memories[index]);
  set(memories.size(), launch.argument_block.size(), launch.argument_block.data());
  cl_event event = nullptr;
  check(clEnqueueNDRangeKernel(queue, kernel.handle.get(), 1, nullptr, &threads, &group_size, 0,
                               nullptr, &event),
        "clEnqueueNDRangeKernel", kernel.name);
  return event;
}

}  // namespace gpureco::opencl
