// The framework's own cost, beside raw OpenCL calls and Boost.Compute on the same device.
// Arguments of the form key=value are settings. docs/opencl.md says how to read the results.
#include <benchmark/benchmark.h>

#include <boost/compute/command_queue.hpp>
#include <cstdio>
#include <optional>

#include "benchmarks/first_result.hpp"
#include "benchmarks/raw_device.hpp"
#include "counting_kernels.hpp"

namespace gpureco::benchmarks {
namespace {

namespace compute = boost::compute;
using opencl::check;

class Framework {
 public:
  Framework(Reconstruction& rec, u32 items)
      : values_(rec.allocate<u32>("values", items)), stream_(rec.fork()) {
    rec.load(kernels::module());
  }
  void launch() { stream_.launch<kernels::add_one>(values_.size(), values_); }
  void write(const HostBuffer<u32>& from) { stream_.write(values_, from); }
  void read(const HostBuffer<u32>& to) { stream_.read(values_, to); }
  void finish() { stream_.synchronize(); }

 private:
  Buffer<u32> values_;
  Stream stream_;
};

class Raw : RawDevice {
 public:
  using RawDevice::RawDevice;
  void launch() {
    for (cl_uint index = 0; index < buffers.size(); ++index) {
      auto* const buffer = buffers[index].get();
      check(clSetKernelArg(kernel.get(), index, sizeof(cl_mem), &buffer), "clSetKernelArg");
    }
    check(clSetKernelArg(kernel.get(), buffers.size(), sizeof arguments, &arguments),
          "clSetKernelArg");
    check(
        clEnqueueNDRangeKernel(queue.get(), kernel.get(), 1, {}, &threads, &group_size, 0, {}, {}),
        "clEnqueueNDRangeKernel");
  }
  void write(const HostBuffer<u32>& from) {
    check(clEnqueueWriteBuffer(queue.get(), buffers[0].get(), CL_FALSE, arguments.values,
                               from.span().size_bytes(), from.data(), 0, {}, {}),
          "clEnqueueWriteBuffer");
  }
  void read(const HostBuffer<u32>& to) {
    check(clEnqueueReadBuffer(queue.get(), buffers[0].get(), CL_FALSE, arguments.values,
                              to.span().size_bytes(), to.data(), 0, {}, {}),
          "clEnqueueReadBuffer");
  }
  void finish() { check(clFinish(queue.get()), "clFinish"); }
};

class BoostCompute : RawDevice {
 public:
  using RawDevice::RawDevice;
  void launch() {
    for (std::size_t index = 0; index < buffers.size(); ++index)
      kernel_.set_arg(index, buffers[index].get());
    kernel_.set_arg(buffers.size(), sizeof arguments, &arguments);
    queue_.enqueue_1d_range_kernel(kernel_, 0, threads, group_size);
  }
  void write(const HostBuffer<u32>& from) {
    queue_.enqueue_write_buffer_async(slot_, arguments.values, from.span().size_bytes(),
                                      from.data());
  }
  void read(const HostBuffer<u32>& to) {
    queue_.enqueue_read_buffer_async(slot_, arguments.values, to.span().size_bytes(), to.data());
  }
  void finish() { queue_.finish(); }

 private:
  compute::command_queue queue_{queue.get()};
  compute::kernel kernel_{kernel.get()};
  compute::buffer slot_{buffers[0].get()};
};

template <class Way>
void launches(benchmark::State& state, Reconstruction* rec) {
  const auto count = state.range(0);
  Way way(*rec, static_cast<u32>(state.range(1)));
  const auto chain = [&] {
    for (int launch = 0; launch < count; ++launch) way.launch();
    way.finish();
  };
  chain();  // A driver may compile at the first launch.
  for ([[maybe_unused]] auto round : state) chain();
  using benchmark::Counter;
  state.counters["per_launch"] = {static_cast<double>(count),
                                  Counter::kIsIterationInvariantRate | Counter::kInvert};
}

template <class Way>
void copies(benchmark::State& state, Reconstruction* rec) {
  const auto bytes = state.range(0);
  const auto host = rec->pinned<u32>(bytes / sizeof(u32));
  std::ranges::fill(host, 1);
  Way way(*rec, static_cast<u32>(host.size()));
  const auto there_and_back = [&] {
    way.write(host);
    way.read(host);
    way.finish();
  };
  there_and_back();  // Touches the pages.
  for ([[maybe_unused]] auto round : state) there_and_back();
  state.SetBytesProcessed(2 * bytes * state.iterations());
}

template <class Way>
void add_benchmarks(const std::string& way, Reconstruction& rec) {
  const auto add = [&](const std::string& name, auto function) {
    return benchmark::RegisterBenchmark((name + "/" + way).c_str(), function, &rec)
        ->UseRealTime()
        ->MeasureProcessCPUTime()
        ->Unit(benchmark::kMicrosecond);
  };
  add("latency", launches<Way>)->ArgNames({"kernels", "items"})->Args({1, 1});
  add("chain", launches<Way>)->ArgNames({"kernels", "items"})->Args({100, 1})->Args({100, 1 << 16});
  add("copy", copies<Way>)->ArgName("bytes")->Arg(16 << 20);
}

}  // namespace
}  // namespace gpureco::benchmarks

int main(int argc, char** argv) try {
  using namespace gpureco::benchmarks;
  benchmark::Initialize(&argc, argv);
  gpureco::Settings settings;
  settings.set("backend", "opencl").set("timers", "off");
  const bool is_child = argc > 1 && argv[1] == first_result_flag;
  for (const char* word : std::span(argv, argc).subspan(is_child ? 2 : 1)) settings.assign(word);
  if (is_child) track_one_particle(settings);

  gpureco::Reconstruction rec(settings);
  benchmark::AddCustomContext("device", rec.device().name);
  add_benchmarks<Framework>("gpureco", rec);
  if (rec.device().backend == "opencl") {
    add_benchmarks<Raw>("raw", rec);
    add_benchmarks<BoostCompute>("boost_compute", rec);
  }
  benchmark::RegisterBenchmark("first_result", first_result, &settings)
      ->UseRealTime()
      ->Iterations(10)
      ->Unit(benchmark::kMillisecond);
  benchmark::RunSpecifiedBenchmarks();
  return 0;
} catch (const std::exception& error) {
  std::fprintf(stderr, "%s\n", error.what());
  return 1;
}
