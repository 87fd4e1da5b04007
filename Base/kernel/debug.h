// Assertions and printing in kernels.
#ifndef GPURECO_BASE_KERNEL_DEBUG_H
#define GPURECO_BASE_KERNEL_DEBUG_H

#include "Base/kernel/dialect.h"

/// Fails the event if the condition is false, with the kernel, file, line and condition in the
/// error. It holds in every build. The thread goes on, so this gives the condition's value:
///
///     if (!GR_ASSERT(work, pad < pads)) continue;
#define GR_ASSERT(work, condition) gr_check(work, condition, __LINE__)

/// Prints to standard output, at the latest when the launch ends, and in no order between threads.
/// Use %d, %u, %x, %lu for a u64, and %f, %e or %g for a float.
///
///     if (i == 17) GR_PRINTF("hit %u has charge %f\n", i, charges[i]);
#ifdef GR_OPENCL
#pragma clang diagnostic ignored "-Wformat"  // It wants a double for %f even where there is none.
#define GR_PRINTF printf
#else
#define GR_PRINTF gr_print
#endif

GR_NAMESPACE(gpureco)

/// The code in the error record, beyond those of any table. Its value is the line.
enum { gr_assertion_failed = 0x7fffffff };

GR_FN bool gr_check(Work work, bool holds, u32 line) {
  if (!holds) raise_error(work, gr_assertion_failed, line, 0, 0);
  return holds;
}

#ifndef GR_OPENCL
/// In a variadic call a float would turn into a double unasked, which stops a module's build.
GR_FN double gr_printable(float x) { return static_cast<double>(x); }
template <class T>
GR_FN T gr_printable(T x) {
  return x;
}

template <class... Value>
GR_FN void gr_print(const char* format, Value... values) {
  // The 0 is never printed: it quiets compilers that distrust a format with no values.
  __builtin_printf(format, gr_printable(values)..., 0);
}
#endif

GR_END_NAMESPACE

#endif
