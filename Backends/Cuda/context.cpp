#include "Backends/Cuda/context.hpp"

#include <utility>

namespace gpureco::cuda {

Context::Context(Card card, Logger log) : card_(std::move(card)), log_(std::move(log)) {
  cu().cuCtxCreate_v2(&handle_, CU_CTX_SCHED_YIELD, card_.handle).check();
  leave();
}

// This also frees what a sticky error kept from being freed.
Context::~Context() { warn_of(cu().cuCtxDestroy(handle_)); }

void Context::leave() const noexcept {
  CUcontext left = nullptr;
  warn_of(cu().cuCtxPopCurrent(&left));
}

void Context::warn_of(Outcome outcome) const noexcept {
  // The driver shuts down at exit, perhaps before a program's static objects do.
  if (!outcome.failed() || outcome.is_sticky() || outcome.code == CUDA_ERROR_DEINITIALIZED) return;
  log_.warning(outcome.error().what());
}

void Release::operator()(CUstream handle) const {
  context->warn_of(context->call(cu().cuStreamDestroy, handle));
}
void Release::operator()(CUevent handle) const {
  context->warn_of(context->call(cu().cuEventDestroy, handle));
}
void Release::operator()(CUmodule handle) const {
  context->warn_of(context->call(cu().cuModuleUnload, handle));
}

}  // namespace gpureco::cuda
