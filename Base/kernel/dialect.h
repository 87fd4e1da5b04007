// What a kernel body may use: the common subset of OpenCL C 1.2 and C++, and the names below.
// docs/kernels.md has the rules that keep the bits the same on every backend.
#ifndef GPURECO_BASE_KERNEL_DIALECT_H
#define GPURECO_BASE_KERNEL_DIALECT_H

#include "Base/kernel/types.h"

// 0 where every group is known to be one thread: on the CPU backend, and with more than one lane.
#if defined(GR_OPENCL) && !(defined(GR_LANES) && GR_LANES > 1)
#define GR_WIDE_GROUPS 1
#else
#define GR_WIDE_GROUPS 0
#endif

#if defined(__CUDACC__)
// CUDA compiles the OpenCL source, with the functions of cmake/cuda_builtins.cuh.
#define GR_FN static __device__ __forceinline__
#define GR_GLOBAL
#define GR_LOCAL
#define GR_LOCAL_VARIABLE __shared__
#define GR_CONSTANT
#define GR_UNROLL _Pragma("unroll")
#define GR_BARRIER() __syncthreads()
#elif defined(GR_OPENCL)
#pragma OPENCL FP_CONTRACT OFF
#define GR_FN static inline __attribute__((always_inline))
#define GR_GLOBAL __global
#define GR_LOCAL __local
#define GR_LOCAL_VARIABLE __local
#define GR_CONSTANT __constant
#define GR_UNROLL _Pragma("unroll")
#if GR_WIDE_GROUPS
#define GR_BARRIER() barrier(CLK_LOCAL_MEM_FENCE | CLK_GLOBAL_MEM_FENCE)
#else
#define GR_BARRIER() ((void)0)  // Drivers for CPUs compile barriers slowly, and some wrongly.
#endif
#else
// Internal linkage keeps the linker from mixing the copies built for different instruction sets.
#define GR_FN static inline __attribute__((always_inline, unused))
#define GR_GLOBAL
#define GR_LOCAL
#define GR_LOCAL_VARIABLE
#define GR_CONSTANT
#define GR_UNROLL _Pragma("GCC unroll 16")
#define GR_BARRIER() ((void)0)
#endif

GR_NAMESPACE(gpureco)

#ifdef GR_OPENCL
GR_FN u32 fetch_add(GR_GLOBAL u32* target, u32 value) { return atomic_add(target, value); }
GR_FN u32 fetch_add_local(GR_LOCAL u32* target, u32 value) {
  return GR_WIDE_GROUPS ? atomic_add(target, value) : (*target += value) - value;
}
GR_FN void store_max(GR_GLOBAL u32* target, u32 value) { atomic_max(target, value); }
GR_FN bool replace_zero(GR_GLOBAL u32* target, u32 value) {
  return atomic_cmpxchg(target, 0U, value) == 0U;
}
GR_FN float sqrt_f(float x) { return sqrt(x); }
GR_FN float abs_f(float x) { return fabs(x); }
GR_FN u32 bits_of(float x) { return as_uint(x); }
GR_FN void expect_read(GR_GLOBAL const u32* word) { prefetch(word, 1); }
#else
/// Atomics are relaxed, and work on integers only, where the order cannot change the outcome.
GR_FN u32 fetch_add(u32* target, u32 value) {
  return __atomic_fetch_add(target, value, __ATOMIC_RELAXED);
}
GR_FN u32 fetch_add_local(u32* target, u32 value) { return (*target += value) - value; }
GR_FN void store_max(u32* target, u32 value) {
  u32 seen = __atomic_load_n(target, __ATOMIC_RELAXED);
  while (seen < value && !__atomic_compare_exchange_n(target, &seen, value, true, __ATOMIC_RELAXED,
                                                      __ATOMIC_RELAXED)) {
  }
}
GR_FN bool replace_zero(u32* target, u32 value) {
  u32 zero = 0;
  return __atomic_compare_exchange_n(target, &zero, value, false, __ATOMIC_RELAXED,
                                     __ATOMIC_RELAXED);
}
GR_FN float sqrt_f(float x) { return __builtin_sqrtf(x); }
GR_FN float abs_f(float x) { return __builtin_fabsf(x); }
GR_FN u32 bits_of(float x) { return __builtin_bit_cast(u32, x); }
/// A hint to the cache, which has no other effect.
GR_FN void expect_read(const u32* word) { __builtin_prefetch(word); }
#endif

/// If either value is NaN, min and max give the second; clamp gives `low`.
GR_FN float min_f(float a, float b) { return a < b ? a : b; }
GR_FN float max_f(float a, float b) { return a > b ? a : b; }
GR_FN float clamp_f(float x, float low, float high) { return min_f(max_f(x, low), high); }
GR_FN u32 min_u(u32 a, u32 b) { return a < b ? a : b; }
GR_FN u32 max_u(u32 a, u32 b) { return a > b ? a : b; }
GR_FN int min_i(int a, int b) { return a < b ? a : b; }
GR_FN int max_i(int a, int b) { return a > b ? a : b; }

/// A float holds every integer up to this one.
enum { last_exact_integer = 1 << 24 };

/// Truncates x, held to [0, last]; NaN gives 0. A bare cast differs between devices out of range.
GR_FN u32 index_of(float x, u32 last) {
  if (last <= last_exact_integer) return (u32)(int)clamp_f(x, 0.0F, (float)last);
  return x >= 0x1p32F ? last : min_u((u32)max_f(x, 0.0F), last);
}

/// Where a body runs. A launch is cut into groups of threads, in a shape that the backend picks:
/// a body must be right for any number of groups and any group size, 1 included.
typedef struct Work {
  u32 items;  ///< As given to the launch.
  u32 group;
  u32 groups;
  u32 thread;  ///< Within the group.
  u32 threads;
  u32 sequence;
  u32 kernel_id;
  GR_GLOBAL ErrorRecord* error;
} Work;

/// No lane type is wider. Buffers that are read in packs are padded to a multiple of it.
enum { max_lanes = 16 };

/// Where the share of a group begins when `count` items are dealt out in runs of whole packs.
GR_FN u32 share_begin(u32 group, u32 groups, u32 count) {
  const u32 last_pack = (max_u(count, 1) - 1) / max_lanes;
  const u32 pack = group * (last_pack / groups + 1);
  return pack > last_pack ? count : pack * max_lanes;
}

/// Where there is a thread for every item, the first groups take them all: their warps are full.
GR_FN u32 gr_share_begin(Work work, u32 group, u32 count) {
  if (!GR_WIDE_GROUPS || (u64)work.groups * work.threads < count)
    return share_begin(group, work.groups, count);
  const u64 begin = (u64)group * work.threads;
  return begin < count ? (u32)begin : count;
}

#define GR_FOR_SHARE(i, work, count, step)                                         \
  for (u32 i = gr_share_begin(work, (work).group, count) + (work).thread * (step), \
           i##_end = gr_share_begin(work, (work).group + 1, count);                \
       i < i##_end; i += (work).threads * (step))

/// Visits every i below `count` once in the whole launch. `count` may come from device memory:
/// the launch's `items` is then only an estimate, which sets the number of groups.
#define GR_FOR_EACH(i, work, count) GR_FOR_SHARE(i, work, count, 1U)

/// The same for the first index of every pack of GR_LANES items. The last may reach past `count`.
#define GR_FOR_EACH_PACK(i, work, count) GR_FOR_SHARE(i, work, count, (u32)GR_LANES)

/// Visits every i in [begin, end) once in this group.
#define GR_FOR_THREADS(i, work, begin, end) \
  for (u32 i = (begin) + (work).thread; i < (end); i += (work).threads)

/// True for one thread of the launch.
GR_FN bool is_first_thread(Work work) { return work.group == 0 && work.thread == 0; }

GR_FN void stop_later_kernels(Work work) {
  store_max(&work.error->stop[(work.sequence + 1) % 2], 1U);
}

/// Fails the event with a code from the module's table; a, b and c fill its message.
/// This launch runs to its end, and later ones on the slot do nothing.
GR_FN void raise_error(Work work, u32 code, u32 a, u32 b, u32 c) {
  stop_later_kernels(work);
  if (replace_zero(&work.error->code, code)) {
    work.error->kernel_id = work.kernel_id;
    work.error->values[0] = a;
    work.error->values[1] = b;
    work.error->values[2] = c;
  }
}

/// Whether `needed` elements fit. If not, the event runs again with a larger capacity.
GR_FN bool fits(Work work, Capacity capacity, u32 needed) {
  if (needed > capacity.size)
    raise_error(work, capacity_exceeded, capacity.id, capacity.size, needed);
  return needed <= capacity.size;
}

/// Whether an earlier launch raised an error. If so, the next launch is told too.
/// Every launch begins by asking, and so is counted here.
GR_FN bool is_stopped(Work work) {
  if (is_first_thread(work)) fetch_add(&work.error->launches, 1U);
  const bool stopped = work.error->stop[work.sequence % 2] != 0;
  if (stopped && is_first_thread(work)) stop_later_kernels(work);
  return stopped;
}

GR_END_NAMESPACE

#endif
