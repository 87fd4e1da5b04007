// The floating-point mode in which kernels run.
#pragma once

#ifdef __x86_64__
#include <xmmintrin.h>
#else
#include <cfenv>
#endif

namespace gpureco::cpu {

/// Rounds to nearest, keeps denormals and traps nothing while it lives. Threads inherit their mode
/// from the host, and one built with fast math flushes denormals.
class ExactFloatMode {
 public:
  ExactFloatMode(const ExactFloatMode&) = delete;
  ExactFloatMode& operator=(const ExactFloatMode&) = delete;

#ifdef __x86_64__
  ExactFloatMode() { _mm_setcsr(_MM_MASK_MASK); }
  ~ExactFloatMode() { _mm_setcsr(saved_); }

 private:
  const unsigned saved_ = _mm_getcsr();
#else
  ExactFloatMode() {
    std::fegetenv(&saved_);
    std::fesetenv(FE_DFL_ENV);
  }
  ~ExactFloatMode() { std::fesetenv(&saved_); }

 private:
  std::fenv_t saved_{};
#endif
};

}  // namespace gpureco::cpu
