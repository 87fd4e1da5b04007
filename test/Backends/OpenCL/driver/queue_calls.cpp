// Queues and events. A forwarded command is carried out within its call; the script decides only
// when, and how, its event is seen to end.
#include <algorithm>
#include <chrono>
#include <thread>

#include "test/Backends/OpenCL/driver/objects.hpp"

namespace gpureco::test::driver {
namespace {

struct Callback {
  void (*function)(cl_event, cl_int, void*) = nullptr;
  void* data = nullptr;
};

struct EventObject : Object {
  bool is_flushed = false;
  bool is_held = false;
  cl_int status = CL_QUEUED;
  cl_int outcome = CL_COMPLETE;
  cl_ulong time = 0;
  std::vector<Callback> callbacks;
};

struct QueueObject : Object {
  std::vector<EventObject*> pending;  ///< Each holds a reference.
};

/// Those with pending events. Under the state's mutex, as are the events.
std::vector<QueueObject*>& busy_queues() {
  static auto* const queues = new std::vector<QueueObject*>;
  return *queues;
}

cl_event handle_of(EventObject* event) { return reinterpret_cast<cl_event>(event); }

void call_back(Callback callback, cl_event event, cl_int status) {
  if (state().script.callbacks != Callbacks::late)
    return callback.function(event, status, callback.data);
  std::thread([=] {
    std::this_thread::sleep_for(std::chrono::milliseconds(30));
    callback.function(event, status, callback.data);
  }).detach();
}

void end(EventObject* event) {
  event->status = event->outcome;
  event->time = std::chrono::steady_clock::now().time_since_epoch().count();
  for (const Callback callback : event->callbacks)
    call_back(callback, handle_of(event), event->status);
  drop<EventObject>(handle_of(event), &cl_icd_dispatch::clReleaseEvent);
}

void advance() {
  for (QueueObject* queue : busy_queues()) {
    auto first = queue->pending.begin();
    for (; first != queue->pending.end() && (*first)->is_flushed && !(*first)->is_held; ++first) {
      end(*first);
    }
    queue->pending.erase(queue->pending.begin(), first);
    if (!queue->pending.empty() && queue->pending[0]->is_flushed)
      queue->pending[0]->status = CL_RUNNING;
  }
  std::erase_if(busy_queues(), [](const QueueObject* queue) { return queue->pending.empty(); });
  state().changed.notify_all();
}

void add_event(cl_command_queue handle, bool is_kernel, cl_event* result) {
  const std::scoped_lock lock(state().mutex);
  const Script& script = state().script;
  auto* const event = new EventObject;
  ++state().live_handles;
  event->is_flushed = !script.needs_flush;
  event->is_held = is_kernel && script.kernels == Kernels::never_finish;
  const bool is_failing =
      script.kernels == Kernels::fail || script.kernels == Kernels::fail_after_running;
  if (is_kernel && is_failing) event->outcome = CL_OUT_OF_RESOURCES;
  if (result != nullptr) retain(*result = handle_of(event));
  auto& queue = object<QueueObject>(handle);
  if (queue.pending.empty()) busy_queues().push_back(&queue);
  queue.pending.push_back(event);
  advance();
}

/// `forward` enqueues on PoCL's queue.
template <class Forward>
cl_int command(std::string_view function, cl_command_queue queue, cl_event* event,
               Forward forward) {
  if (fails(function)) return injected_error;
  if (real(queue) != nullptr) {
    if (const cl_int code = forward(real(queue)); code != CL_SUCCESS) return code;
    pocl().clFinish(real(queue));
  }
  add_event(queue, function == "clEnqueueNDRangeKernel", event);
  return CL_SUCCESS;
}

cl_int read_buffer(cl_command_queue queue, cl_mem from, cl_bool, size_t offset, size_t bytes,
                   void* to, cl_uint, const cl_event*, cl_event* event) {
  // Memory that nothing writes reads as zeros, and so as an error record without an error.
  if (real(queue) == nullptr) std::memset(to, 0, bytes);
  return command("clEnqueueReadBuffer", queue, event, [&](cl_command_queue on) {
    const cl_int code =
        pocl().clEnqueueReadBuffer(on, real(from), CL_TRUE, offset, bytes, to, 0, {}, {});
    if (state().record.device.spoils_reads && offset != 0 && bytes > 1024)
      *static_cast<char*>(to) ^= 1;
    return code;
  });
}

cl_int write_buffer(cl_command_queue queue, cl_mem to, cl_bool, size_t offset, size_t bytes,
                    const void* from, cl_uint, const cl_event*, cl_event* event) {
  if (!object<MemoryObject>(to).has_room) return CL_MEM_OBJECT_ALLOCATION_FAILURE;
  return command("clEnqueueWriteBuffer", queue, event, [&](cl_command_queue on) {
    return pocl().clEnqueueWriteBuffer(on, real(to), CL_FALSE, offset, bytes, from, 0, {}, {});
  });
}

cl_int copy_buffer(cl_command_queue queue, cl_mem from, cl_mem to, size_t from_offset,
                   size_t to_offset, size_t bytes, cl_uint, const cl_event*, cl_event* event) {
  return command("clEnqueueCopyBuffer", queue, event, [&](cl_command_queue on) {
    return pocl().clEnqueueCopyBuffer(on, real(from), real(to), from_offset, to_offset, bytes, 0,
                                      {}, {});
  });
}

cl_int fill_buffer(cl_command_queue queue, cl_mem to, const void* pattern, size_t size,
                   size_t offset, size_t bytes, cl_uint, const cl_event*, cl_event* event) {
  if (!object<MemoryObject>(to).has_room) return CL_MEM_OBJECT_ALLOCATION_FAILURE;
  return command("clEnqueueFillBuffer", queue, event, [&](cl_command_queue on) {
    return pocl().clEnqueueFillBuffer(on, real(to), pattern, size, offset, bytes, 0, {}, {});
  });
}

cl_int launch(cl_command_queue queue, cl_kernel kernel, cl_uint dimensions, const size_t* offset,
              const size_t* threads, const size_t* group_size, cl_uint, const cl_event*,
              cl_event* event) {
  std::unique_lock lock(state().mutex);
  state().record.group_size = group_size == nullptr ? 0 : *group_size;
  if (state().record.group_size > state().record.device.max_group_size) {
    return CL_INVALID_WORK_GROUP_SIZE;
  }
  const bool runs = state().script.kernels != Kernels::fail;
  lock.unlock();
  return command("clEnqueueNDRangeKernel", queue, event, [&](cl_command_queue on) {
    if (!runs) return CL_SUCCESS;
    return pocl().clEnqueueNDRangeKernel(on, real(kernel), dimensions, offset, threads, group_size,
                                         0, {}, {});
  });
}

// gpureco maps a buffer only to get host memory, so the mapping need not be the buffer's contents.
void* map_buffer(cl_command_queue, cl_mem memory, cl_bool, cl_map_flags, size_t, size_t bytes,
                 cl_uint, const cl_event*, cl_event*, cl_int* status) {
  if (fails("clEnqueueMapBuffer")) return refuse<void*>(injected_error, status);
  auto& mapped = object<MemoryObject>(memory).mapped;
  mapped.resize(bytes);
  *status = CL_SUCCESS;
  return mapped.data();
}

cl_command_queue create_queue(cl_context context, cl_device_id,
                              cl_command_queue_properties properties, cl_int* status) {
  if (fails("clCreateCommandQueue")) return refuse<cl_command_queue>(injected_error, status);
  if (properties != 0 && state().script.profiling == Profiling::queue_refused) {
    return refuse<cl_command_queue>(CL_INVALID_QUEUE_PROPERTIES, status);
  }
  return make<cl_command_queue, QueueObject>(status, [&](cl_int* code) {
    return pocl().clCreateCommandQueue(real(context), pocl_device(), 0, code);
  });
}

void start_commands(cl_command_queue queue) {
  const std::scoped_lock lock(state().mutex);
  for (EventObject* event : object<QueueObject>(queue).pending) event->is_flushed = true;
  advance();
}

cl_int flush(cl_command_queue queue) {
  if (fails("clFlush")) return injected_error;
  start_commands(queue);
  return CL_SUCCESS;
}

void wait_until_idle(cl_command_queue queue) {
  start_commands(queue);
  std::unique_lock lock(state().mutex);
  state().changed.wait(lock, [&] { return object<QueueObject>(queue).pending.empty(); });
}

// The worst that a driver may do: the release of a queue waits for its commands.
cl_int release_queue(cl_command_queue queue) {
  wait_until_idle(queue);
  return release<QueueObject>("clReleaseCommandQueue", queue,
                              &cl_icd_dispatch::clReleaseCommandQueue);
}

cl_int wait_for_events(cl_uint count, const cl_event* events) {
  if (fails("clWaitForEvents")) return injected_error;
  if (state().script.is_slow) std::this_thread::sleep_for(std::chrono::milliseconds(150));
  std::unique_lock lock(state().mutex);
  const auto has_ended = [](cl_event event) {
    return object<EventObject>(event).status <= CL_COMPLETE;
  };
  state().changed.wait(lock, [&] { return std::all_of(events, events + count, has_ended); });
  return CL_SUCCESS;
}

cl_int get_event_info(cl_event event, cl_event_info query, size_t capacity, void* value,
                      size_t* size) {
  if (fails("clGetEventInfo")) return injected_error;
  if (query != CL_EVENT_COMMAND_EXECUTION_STATUS) return CL_INVALID_VALUE;
  const std::scoped_lock lock(state().mutex);
  return Reply{capacity, value, size}.plain(object<EventObject>(event).status);
}

cl_int get_times(cl_event event, cl_profiling_info query, size_t capacity, void* value,
                 size_t* size) {
  if (fails("clGetEventProfilingInfo")) return injected_error;
  if (state().script.profiling != Profiling::works) return CL_PROFILING_INFO_NOT_AVAILABLE;
  const cl_ulong before_end = query == CL_PROFILING_COMMAND_END ? 0 : command_nanoseconds;
  return Reply{capacity, value, size}.plain(object<EventObject>(event).time - before_end);
}

cl_int set_callback(cl_event handle, cl_int, void (*function)(cl_event, cl_int, void*),
                    void* data) {
  if (fails("clSetEventCallback")) return injected_error;
  const std::scoped_lock lock(state().mutex);
  auto& event = object<EventObject>(handle);
  const Callbacks timing = state().script.callbacks;
  if (timing == Callbacks::never) return CL_SUCCESS;
  if (timing == Callbacks::early || event.status <= CL_COMPLETE) {
    call_back({function, data}, handle, CL_COMPLETE);
  } else {
    event.callbacks.push_back({function, data});
  }
  return CL_SUCCESS;
}

}  // namespace

void finish_held_kernels() {
  const std::scoped_lock lock(state().mutex);
  for (QueueObject* queue : busy_queues()) {
    for (EventObject* event : queue->pending) event->is_held = false;
  }
  advance();
}

void add_queue_calls(cl_icd_dispatch& table) {
  table.clCreateCommandQueue = create_queue;
  table.clRetainCommandQueue = retain;
  table.clReleaseCommandQueue = release_queue;
  table.clEnqueueReadBuffer = read_buffer;
  table.clEnqueueWriteBuffer = write_buffer;
  table.clEnqueueCopyBuffer = copy_buffer;
  table.clEnqueueFillBuffer = fill_buffer;
  table.clEnqueueNDRangeKernel = launch;
  table.clEnqueueMapBuffer = map_buffer;
  table.clEnqueueUnmapMemObject = [](auto...) {
    return fails("clEnqueueUnmapMemObject") ? injected_error : CL_SUCCESS;
  };
  table.clFlush = flush;
  table.clFinish = [](cl_command_queue queue) {
    wait_until_idle(queue);
    return CL_SUCCESS;
  };
  table.clWaitForEvents = wait_for_events;
  table.clGetEventInfo = get_event_info;
  table.clGetEventProfilingInfo = get_times;
  table.clSetEventCallback = set_callback;
  table.clRetainEvent = retain;
  table.clReleaseEvent = [](cl_event event) {
    return release<EventObject>("clReleaseEvent", event, &cl_icd_dispatch::clReleaseEvent);
  };
}

}  // namespace gpureco::test::driver
