#include "benchmarks/raw_device.hpp"

#include <algorithm>

#include "Backends/OpenCL/build_plan.hpp"
#include "counting_kernels.hpp"

namespace gpureco::benchmarks {
namespace {

using opencl::check;
using opencl::create;

constexpr std::size_t values_offset = 4096;

opencl::FoundDevice device_of(const Reconstruction& rec) {
  const auto devices = opencl::discover_devices({});
  return *std::ranges::find(devices, rec.device().id, [](const opencl::FoundDevice& device) {
    return opencl::device_id(device.facts);
  });
}

opencl::Owned<cl_program> build(const opencl::Context& context, ShapeStyle style) {
  const auto recipe = opencl::plan_build(kernels::module(), context.facts(), style, {}).back();
  const char* source = recipe.code.data();
  const std::size_t size = recipe.code.size();
  auto program = create(context.log(), "clCreateProgramWithSource", clCreateProgramWithSource,
                        context.handle(), 1U, &source, &size);
  check(clBuildProgram(program.get(), 0, nullptr, recipe.flags.c_str(), nullptr, nullptr),
        "clBuildProgram");
  return program;
}

}  // namespace

RawDevice::RawDevice(const Reconstruction& rec, u32 items)
    : context(device_of(rec), {}),
      queue(context.make_queue(0)),
      program(build(context, rec.shape_style())),
      kernel(create(context.log(), "clCreateKernel", clCreateKernel, program.get(), "gr_add_one")),
      arguments{{items, 0, 0, 0}, values_offset} {
  std::vector<std::byte> zeros(values_offset + items * sizeof(u32));
  for (auto& buffer : buffers) {
    const std::size_t bytes = &buffer == buffers.data() ? zeros.size() : values_offset;
    buffer = create(context.log(), "clCreateBuffer", clCreateBuffer, context.handle(),
                    CL_MEM_READ_WRITE | CL_MEM_COPY_HOST_PTR, bytes, zeros.data());
  }
  const detail::KernelInfo& info = kernels::module().kernels[0];
  const LaunchShape shape = detail::launch_shape(info, items, rec.shape_style(), info.group_size);
  group_size = shape.group_size;
  threads = group_size * shape.groups;
}

}  // namespace gpureco::benchmarks
