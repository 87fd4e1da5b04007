// The words of OpenCL C that the kernel dialect is made of, in CUDA. With them nvcc compiles a
// module's OpenCL source.
#pragma once

#define GR_LANES 1
#define __kernel extern "C" __global__
#define __constant static constexpr __device__

using uchar = unsigned char;
using ushort = unsigned short;
using uint = unsigned int;
using ulong = unsigned long;

__device__ inline uint get_group_id(int) { return blockIdx.x; }
__device__ inline uint get_num_groups(int) { return gridDim.x; }
__device__ inline uint get_local_id(int) { return threadIdx.x; }
__device__ inline uint get_local_size(int) { return blockDim.x; }
__device__ inline void prefetch(const void*, int) {}

__device__ inline uint popcount(uint x) { return __popc(x); }
__device__ inline uint clz(uint x) { return __clz(x); }
__device__ inline ulong clz(ulong x) { return __clzll(x); }

#define atomic_add atomicAdd
#define atomic_and atomicAnd
#define atomic_cmpxchg atomicCAS
#define atomic_max atomicMax
#define atomic_min atomicMin
#define atomic_or atomicOr
#define as_float __int_as_float
#define as_uint __float_as_uint

// A header that the host shares must leave its host part out, as it does for OpenCL.
#define __OPENCL_VERSION__ 120
#define __OPENCL_C_VERSION__ 120
#undef __cplusplus
