// Programs and kernels.
#include "test/Backends/OpenCL/driver/objects.hpp"

namespace gpureco::test::driver {
namespace {

struct ProgramObject : Object {
  bool from_il = false;
  std::string binary;  ///< Where the script forwards, that is the source.
};

constexpr std::string_view scripted_binary = "a scripted binary";

cl_program make_program(std::string_view binary, bool from_il, cl_int* status) {
  auto* const program = make<cl_program, ProgramObject>(status, [](cl_int*) { return nullptr; });
  object<ProgramObject>(program).from_il = from_il;
  object<ProgramObject>(program).binary = state().script.forwards ? binary : scripted_binary;
  return program;
}

cl_program create_from_source(cl_context, cl_uint, const char** texts, const size_t* sizes,
                              cl_int* status) {
  if (fails("clCreateProgramWithSource")) return refuse<cl_program>(injected_error, status);
  return make_program({texts[0], sizes[0]}, false, status);
}

cl_program create_from_il(cl_context, const void*, size_t, cl_int* status) {
  if (fails("clCreateProgramWithIL")) return refuse<cl_program>(injected_error, status);
  if (state().script.il == Il::crashes) std::abort();
  if (state().script.il == Il::refused) return refuse<cl_program>(CL_INVALID_VALUE, status);
  return make_program(scripted_binary, true, status);
}

cl_program create_from_binary(cl_context, cl_uint, const cl_device_id*, const size_t* sizes,
                              const unsigned char** binaries, cl_int*, cl_int* status) {
  if (fails("clCreateProgramWithBinary")) return refuse<cl_program>(injected_error, status);
  const std::string_view binary(reinterpret_cast<const char*>(binaries[0]), sizes[0]);
  const bool is_ours = state().script.forwards == (binary != scripted_binary);
  if (!is_ours) return refuse<cl_program>(CL_INVALID_BINARY, status);
  return make_program(binary, false, status);
}

/// Builds each program once in a process, because some tests start hundreds of times.
cl_int build_on_pocl(ProgramObject& program, const std::string& options) {
  static auto* const built = new std::map<std::string, cl_program>;
  cl_program& known = (*built)[options + program.binary];
  if (known == nullptr) {
    const char* source = program.binary.c_str();
    known = pocl().clCreateProgramWithSource(pocl_context(), 1, &source, nullptr, nullptr);
    const cl_int code = pocl().clBuildProgram(known, 0, nullptr, options.c_str(), nullptr, nullptr);
    if (code != CL_SUCCESS) return code;
  }
  program.real = known;
  return pocl().clRetainProgram(known);
}

cl_int build(cl_program handle, cl_uint, const cl_device_id*, const char* options,
             void (*)(cl_program, void*), void*) {
  if (fails("clBuildProgram")) return injected_error;
  if (state().record.device.crashes) std::abort();
  state().record.build_options = options;
  if (!state().script.failed_build_log.empty()) return CL_BUILD_PROGRAM_FAILURE;
  auto& program = object<ProgramObject>(handle);
  return program.binary == scripted_binary ? CL_SUCCESS : build_on_pocl(program, options);
}

cl_int get_build_info(cl_program, cl_device_id, cl_program_build_info query, size_t capacity,
                      void* value, size_t* size) {
  if (fails("clGetProgramBuildInfo")) return injected_error;
  if (query != CL_PROGRAM_BUILD_LOG) return CL_INVALID_VALUE;
  return Reply{capacity, value, size}.text(state().script.failed_build_log);
}

cl_int get_program_info(cl_program program, cl_program_info query, size_t capacity, void* value,
                        size_t* size) {
  if (fails("clGetProgramInfo")) return injected_error;
  const std::string& binary = object<ProgramObject>(program).binary;
  if (query == CL_PROGRAM_BINARY_SIZES) return Reply{capacity, value, size}.plain(binary.size());
  if (query != CL_PROGRAM_BINARIES) return CL_INVALID_VALUE;
  binary.copy(*static_cast<char**>(value), binary.size());
  return CL_SUCCESS;
}

cl_kernel create_kernel(cl_program program, const char* name, cl_int* status) {
  if (fails("clCreateKernel")) return refuse<cl_kernel>(injected_error, status);
  if (object<ProgramObject>(program).from_il && state().script.il == Il::without_kernels) {
    return refuse<cl_kernel>(CL_INVALID_KERNEL_NAME, status);
  }
  return make<cl_kernel>(
      status, [&](cl_int* code) { return pocl().clCreateKernel(real(program), name, code); });
}

// A driver knows the types of a kernel's arguments. This one knows that gpureco's kernels take no
// value of a handle's size.
cl_int set_argument(cl_kernel kernel, cl_uint index, size_t size, const void* value) {
  if (fails("clSetKernelArg")) return injected_error;
  if (real(kernel) == nullptr) return CL_SUCCESS;
  if (size != sizeof(cl_mem)) return pocl().clSetKernelArg(real(kernel), index, size, value);
  auto* const given = value == nullptr ? nullptr : *static_cast<const cl_mem*>(value);
  auto* const memory = given == nullptr ? nullptr : real(given);
  return pocl().clSetKernelArg(real(kernel), index, size, &memory);
}

cl_int get_group_info(cl_kernel, cl_device_id device, cl_kernel_work_group_info query,
                      size_t capacity, void* value, size_t* size) {
  if (fails("clGetKernelWorkGroupInfo")) return injected_error;
  if (query != CL_KERNEL_WORK_GROUP_SIZE) return CL_INVALID_VALUE;
  return Reply{capacity, value, size}.plain(object<DeviceObject>(device).script.max_group_size);
}

}  // namespace

void add_program_calls(cl_icd_dispatch& table) {
  table.clCreateProgramWithSource = create_from_source;
  table.clCreateProgramWithIL = create_from_il;
  table.clCreateProgramWithBinary = create_from_binary;
  table.clBuildProgram = build;
  table.clGetProgramBuildInfo = get_build_info;
  table.clGetProgramInfo = get_program_info;
  table.clRetainProgram = retain;
  table.clReleaseProgram = [](cl_program program) {
    return release<ProgramObject>("clReleaseProgram", program, &cl_icd_dispatch::clReleaseProgram);
  };
  table.clCreateKernel = create_kernel;
  table.clSetKernelArg = set_argument;
  table.clGetKernelWorkGroupInfo = get_group_info;
  table.clRetainKernel = retain;
  table.clReleaseKernel = [](cl_kernel kernel) {
    return release("clReleaseKernel", kernel, &cl_icd_dispatch::clReleaseKernel);
  };
}

}  // namespace gpureco::test::driver
