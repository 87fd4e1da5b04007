// The plain data that the host and every kernel agree on. Valid C++ and OpenCL C 1.2.
#ifndef GPURECO_BASE_KERNEL_TYPES_H
#define GPURECO_BASE_KERNEL_TYPES_H

#if defined(__OPENCL_VERSION__) || defined(__OPENCL_C_VERSION__)
#define GR_OPENCL 1
#endif

// GR_NAMESPACE(n) ... GR_END_NAMESPACE wraps the types that kernels share with host code.
// GR_DEFINE declares a named constant. One that sizes an array must be an enumerator instead.
#ifdef GR_OPENCL
#define GR_NAMESPACE(name)
#define GR_END_NAMESPACE
#define GR_DEFINE __constant
typedef uchar u8;
typedef ushort u16;
typedef uint u32;
typedef ulong u64;
#else
#include <cstdint>
#define GR_NAMESPACE(name) \
  namespace name {         \
  using namespace ::gpureco::detail::kernel_types;
#define GR_END_NAMESPACE }
#define GR_DEFINE constexpr
namespace gpureco {
using u8 = std::uint8_t;
using u16 = std::uint16_t;
using u32 = std::uint32_t;
using u64 = std::uint64_t;

/// What tables and shared headers may name in any namespace.
namespace detail::kernel_types {
using gpureco::u8, gpureco::u16, gpureco::u32, gpureco::u64;
}
}  // namespace gpureco
#endif

GR_NAMESPACE(gpureco)

/// A size that only kernels can tell is enough. A kernel takes it as a value and asks `fits`;
/// if it does not, the host enlarges it and runs the event again.
typedef struct Capacity {
  u32 size;
  u32 id;
} Capacity;

#ifndef GR_OPENCL
namespace detail::kernel_types {
using gpureco::Capacity;
}
#endif

/// Codes of the error record. A module's own codes follow, in the order of its table.
enum { no_kernel_error = 0, capacity_exceeded = 1, first_module_error = 2 };

/// The first error that a kernel raised. It lies at offset 0 of every slot; the host zeroes it.
typedef struct ErrorRecord {
  /// Launch n of a slot reads stop[n % 2] and writes only the other, so the two never race.
  u32 stop[2];
  u32 code;
  u32 kernel_id;  ///< LaunchHeader::kernel_id of the launch that raised it.
  u32 values[4];  ///< For capacity_exceeded: the capacity's id, its size, the size needed.
  u32 launches;   ///< That have really run. Clearing an error leaves it as it is.
} ErrorRecord;

/// Precedes a launch's arguments, which take eight bytes each.
typedef struct LaunchHeader {
  u32 items;
  u32 sequence;   ///< Counts the launches on this slot.
  u32 kernel_id;  ///< Chosen by the host, to name the kernel in an error.
  u32 unused;
} LaunchHeader;

GR_END_NAMESPACE

#endif
