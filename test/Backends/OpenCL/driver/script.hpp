// The controls of the test driver: an OpenCL driver that the real ICD loader loads. It presents
// scripted devices, which either do nothing or forward their work to PoCL, with scripted faults.
//
// A program that plays no script finds one GPU that does nothing. The variable
// GPURECO_TEST_SCRIPT then changes that: see `first_script`.
#pragma once

#include <CL/cl_ext.h>

#include <array>
#include <cstddef>
#include <string>
#include <string_view>
#include <vector>

namespace gpureco::test::driver {

struct Device {
  std::string name = "Scripted GPU";
  cl_device_type type = CL_DEVICE_TYPE_GPU;
  cl_uint compute_units = 8;
  cl_uint clock_mhz = 1000;
  cl_uint address_bits = 64;
  cl_uint vector_width = 1;
  cl_bool little_endian = CL_TRUE;
  cl_bool has_compiler = CL_TRUE;
  cl_bool available = CL_TRUE;
  std::string version = "OpenCL 3.0 scripted";
  std::string driver_version = "1.0";
  std::string il_version = "";
  cl_ulong max_allocation = cl_ulong{1} << 32;
  cl_ulong free_bytes = max_allocation;  ///< A larger buffer is created, and fails when it is used.
  cl_ulong max_constant_bytes = 65536;
  cl_uint alignment_bits = 1024;     ///< A sub-buffer that lacks it is refused.
  std::size_t max_group_size = 256;  ///< So is a launch above it.
  cl_device_fp_config float_config =
      CL_FP_DENORM | CL_FP_INF_NAN | CL_FP_ROUND_TO_NEAREST | CL_FP_CORRECTLY_ROUNDED_DIVIDE_SQRT;
  cl_device_info failing_query = 0;
  bool crashes = false;       ///< At its first build.
  bool spoils_reads = false;  ///< One bit is wrong in each download of some length.
  cl_uint vendor_id = 0;
  std::string extensions = "";  ///< Those that identify a card are answered with the next two.
  cl_uint pci_bus = 0;
  cl_uchar uuid_byte = 0;  ///< All sixteen.
};

enum class Il { accepted, refused, without_kernels, crashes };
enum class Profiling { works, queue_refused, times_refused };
enum class Kernels { finish, never_finish, fail, fail_after_running };
enum class Callbacks { on_time, early, late, never };

/// The loader asks for platforms once in a process, so their number is fixed; devices are not.
constexpr std::size_t platform_count = 3;

/// What profiling says of every command.
constexpr cl_ulong command_nanoseconds = 7;

struct Script {
  std::array<std::vector<Device>, platform_count> platforms = {{{Device{}}, {}, {}}};
  bool has_platforms = true;  ///< Read at the first OpenCL call of the process.
  bool is_taken = false;      ///< By another process, so that no context can be made.
  bool forwards = false;      ///< To PoCL. Otherwise commands finish at once and do nothing.
  bool needs_flush = false;   ///< Commands start at clFlush and at no other call.
  Il il = Il::accepted;
  std::string failed_build_log = "";  ///< If not empty, every build fails.
  Profiling profiling = Profiling::works;
  Kernels kernels = Kernels::finish;
  Callbacks callbacks = Callbacks::on_time;
  long failing_call = 0;           ///< Counted from 1, since `play`.
  std::string blocking_call = "";  ///< A function that never returns.
  bool is_slow = false;            ///< Each command takes 0.15 s, while the host is idle.
};

/// What the driver has seen since `play`.
struct Record {
  long calls = 0;
  std::string failed_call;
  Device device;  ///< Of the latest context.
  std::string build_options;
  std::size_t group_size = 0;  ///< Of the latest launch.
};

/// Points the ICD loader at this driver. Call it before the first OpenCL call.
void install();

/// Starts a script. No handle of an earlier one may be in use.
void play(const Script& script);

/// Changes how kernels end from now on. Leaving `never_finish` also lets the held ones finish.
void set_kernels(Kernels kernels);

/// From now until the next script, every call fails, as when a card drops off the bus.
void lose_device();

Record record();
long calls_of(std::string_view function);
long live_handles();

}  // namespace gpureco::test::driver
