// More atomics on integers, beside fetch_add. All are relaxed: they order no other access.
//
// Each fetch_ function returns the value before. The final value of a sum, minimum, maximum, "or"
// or "and" is the same in every run; the values that come back on the way are not.
#ifndef GPURECO_BASE_KERNEL_ATOMICS_H
#define GPURECO_BASE_KERNEL_ATOMICS_H

#include "Base/kernel/dialect.h"

GR_NAMESPACE(gpureco)

// fetch_min, fetch_max, fetch_or and fetch_and on u32; fetch_min_i and fetch_max_i on int. Each
// takes a GR_GLOBAL pointer and a value, and has a twin for GR_LOCAL, such as fetch_min_local.
#ifdef GR_OPENCL
#define GR_ATOMIC(name, Type, builtin, combined)                                         \
  GR_FN Type name(GR_GLOBAL Type* target, Type value) { return builtin(target, value); } \
  GR_FN Type name##_local(GR_LOCAL Type* target, Type value) { return builtin(target, value); }
#else
// On a CPU a group is one thread. A value that would not change is not written, which keeps its
// cache line shared.
#define GR_ATOMIC(name, Type, builtin, combined)                                           \
  GR_FN Type name(Type* target, Type value) {                                              \
    Type seen = __atomic_load_n(target, __ATOMIC_RELAXED);                                 \
    while ((combined) != seen &&                                                           \
           !__atomic_compare_exchange_n(target, &seen, (combined), true, __ATOMIC_RELAXED, \
                                        __ATOMIC_RELAXED)) {                               \
    }                                                                                      \
    return seen;                                                                           \
  }                                                                                        \
  GR_FN Type name##_local(Type* target, Type value) {                                      \
    const Type seen = *target;                                                             \
    *target = (combined);                                                                  \
    return seen;                                                                           \
  }
#endif

GR_ATOMIC(fetch_min, u32, atomic_min, min_u(seen, value))
GR_ATOMIC(fetch_max, u32, atomic_max, max_u(seen, value))
GR_ATOMIC(fetch_min_i, int, atomic_min, min_i(seen, value))
GR_ATOMIC(fetch_max_i, int, atomic_max, max_i(seen, value))
GR_ATOMIC(fetch_or, u32, atomic_or, (seen | value))
GR_ATOMIC(fetch_and, u32, atomic_and, (seen & value))
#undef GR_ATOMIC

#ifdef GR_OPENCL
GR_FN u32 compare_and_swap(GR_GLOBAL u32* target, u32 expected, u32 value) {
  return atomic_cmpxchg(target, expected, value);
}
GR_FN u32 compare_and_swap_local(GR_LOCAL u32* target, u32 expected, u32 value) {
  return atomic_cmpxchg(target, expected, value);
}
GR_FN u32 load_atomic(GR_GLOBAL u32* target) { return atomic_or(target, 0U); }

// OpenCL 1.2 promises no 64-bit atomic. The thread whose low half wraps takes the carry along.
GR_FN u32 gr_high_half(u64 value, u32 low_before) { return (u32)((value + low_before) >> 32); }
GR_FN void add_u64(GR_GLOBAL u64* target, u64 value) {
  const u32 high = gr_high_half(value, fetch_add((GR_GLOBAL u32*)target, (u32)value));
  if (high != 0) fetch_add((GR_GLOBAL u32*)target + 1, high);
}
GR_FN void add_u64_local(GR_LOCAL u64* target, u64 value) {
  const u32 high = gr_high_half(value, fetch_add_local((GR_LOCAL u32*)target, (u32)value));
  if (high != 0) fetch_add_local((GR_LOCAL u32*)target + 1, high);
}
#else
/// Stores `value` if the target holds `expected`. Returns what it held.
GR_FN u32 compare_and_swap(u32* target, u32 expected, u32 value) {
  __atomic_compare_exchange_n(target, &expected, value, false, __ATOMIC_RELAXED, __ATOMIC_RELAXED);
  return expected;
}
GR_FN u32 compare_and_swap_local(u32* target, u32 expected, u32 value) {
  const u32 seen = *target;
  if (seen == expected) *target = value;
  return seen;
}
/// Reads a word that other threads of the launch change with atomics.
GR_FN u32 load_atomic(u32* target) { return __atomic_load_n(target, __ATOMIC_RELAXED); }

/// The sum may be read only when all have added: in a later launch, or after a barrier if local.
GR_FN void add_u64(u64* target, u64 value) { __atomic_fetch_add(target, value, __ATOMIC_RELAXED); }
GR_FN void add_u64_local(u64* target, u64 value) { *target += value; }
#endif

GR_END_NAMESPACE

#endif
