#include "Backends/OpenCL/memory.hpp"

#include <fmt/core.h>

#include <cstdint>
#include <utility>

namespace gpureco::opencl {
namespace {

constexpr std::size_t pinned_alignment = 64;

/// A GPU's driver finds the room at the buffer's first use. Without this, a lack of memory would
/// come from some later command, and look like a broken device.
void claim(cl_mem buffer, cl_command_queue queue) {
  static constexpr u64 zero = 0;
  check(clEnqueueWriteBuffer(queue, buffer, CL_TRUE, 0, sizeof zero, &zero, 0, nullptr, nullptr),
        "clEnqueueWriteBuffer");
}

Owned<cl_mem> allocate_buffer(const Context& context, cl_mem_flags flags, std::size_t bytes,
                              cl_command_queue claiming_queue = nullptr) {
  const DeviceFacts& facts = context.facts();
  if (bytes > facts.max_allocation) {
    throw Error(ErrorKind::out_of_memory,
                fmt::format("{} bytes are needed in one piece, and {} allocates at most {}", bytes,
                            facts.name, facts.max_allocation));
  }
  try {
    auto buffer = create(context.log(), "clCreateBuffer", clCreateBuffer, context.handle(), flags,
                         bytes, nullptr);
    if (claiming_queue != nullptr) claim(buffer.get(), claiming_queue);
    return buffer;
  } catch (const Error& error) {
    throw Error(ErrorKind::out_of_memory,
                fmt::format("cannot allocate {} bytes on {}: {}", bytes, facts.name, error.what()));
  }
}

}  // namespace

DeviceMemory::DeviceMemory(SharedContext context, std::size_t bytes, cl_command_queue queue)
    : context_(std::move(context)),
      handle_(allocate_buffer(*context_, CL_MEM_READ_WRITE, bytes, queue)) {}

DeviceMemory::DeviceMemory(const DeviceMemory& arena, cl_buffer_region region)
    : context_(arena.context_),
      handle_(create(context_->log(), "clCreateSubBuffer", clCreateSubBuffer, arena.handle_.get(),
                     CL_MEM_READ_WRITE, CL_BUFFER_CREATE_TYPE_REGION, &region)) {}

std::unique_ptr<backend::Memory> DeviceMemory::part(std::size_t offset, std::size_t bytes) {
  return std::make_unique<DeviceMemory>(*this, cl_buffer_region{offset, bytes});
}

MappedMemory::MappedMemory(SharedContext context, cl_command_queue queue, std::size_t bytes)
    : context_(std::move(context)),
      queue_(queue),
      handle_(allocate_buffer(*context_, CL_MEM_READ_WRITE | CL_MEM_ALLOC_HOST_PTR,
                              bytes + pinned_alignment)) {
  cl_int code = CL_SUCCESS;
  mapped_ = clEnqueueMapBuffer(queue_, handle_.get(), CL_TRUE, CL_MAP_READ | CL_MAP_WRITE, 0,
                               bytes + pinned_alignment, 0, nullptr, nullptr, &code);
  if (code == CL_MAP_FAILURE || code == CL_MEM_OBJECT_ALLOCATION_FAILURE ||
      code == CL_OUT_OF_RESOURCES || code == CL_OUT_OF_HOST_MEMORY) {
    throw Error(ErrorKind::out_of_memory, call_error(code, "clEnqueueMapBuffer").what());
  }
  check(code, "clEnqueueMapBuffer");
}

// The driver keeps the buffer until it is unmapped.
MappedMemory::~MappedMemory() {
  check_or_warn(clEnqueueUnmapMemObject(queue_, handle_.get(), mapped_, 0, nullptr, nullptr),
                "clEnqueueUnmapMemObject", context_->log());
  check_or_warn(clFlush(queue_), "clFlush", context_->log());
}

std::byte* MappedMemory::data() {
  const auto misalignment = reinterpret_cast<std::uintptr_t>(mapped_) % pinned_alignment;
  return static_cast<std::byte*>(mapped_) + (pinned_alignment - misalignment) % pinned_alignment;
}

}  // namespace gpureco::opencl
