#include "Base/processor.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "Base/detail/chain/event_recorder.hpp"

namespace gpureco {

const Sizes& Step::sizes() const { return recorder_.workspace_.layout.sizes(); }

std::size_t Step::bytes(const detail::BufferRange& range) const {
  if (range.buffer().space == detail::Space::permanent)
    return recorder_.place(range, false).extent.bytes;
  return recorder_.slot_place(range, recorder_.plan_.index_of(range)).extent.bytes;
}

const std::byte* Step::constant_bytes(const detail::BufferRange& range) const {
  return recorder_.parameters_.constants.data() + recorder_.place(range, false).extent.offset;
}

std::span<const std::byte> Step::read_bytes(const detail::BufferRange& range) {
  return recorder_.read_now(range);
}

bool Step::is_zero(const Buffer<u32>& flags) {
  return std::ranges::all_of(read(flags), [](u32 flag) { return flag == 0; });
}

void Step::throw_not_converged(unsigned rounds) const {
  throw Error(ErrorKind::kernel, fmt::format("the step {} did not converge in {} rounds",
                                             recorder_.step_name(), rounds));
}

void Step::reject(std::string_view reason) {
  if (!recorder_.plan_.batched_steps.test(recorder_.step_)) return reject(0, reason);
  throw Error(ErrorKind::usage,
              fmt::format("the step {} allows batches, and so must say which event it rejects",
                          recorder_.step_name()));
}

void Step::reject(std::size_t event, std::string_view reason) {
  if (event >= events()) {
    throw Error(ErrorKind::usage, fmt::format("the step {} rejects event {} of a batch of {}",
                                              recorder_.step_name(), event, events()));
  }
  detail::EventOutput& outcome = recorder_.batch_[event]->outcome;
  outcome.rejected_by = recorder_.step_name();
  outcome.rejection = reason;
}

void Step::enqueue_launch(const detail::LaunchRequest& request) {
  std::array<detail::Place, detail::max_kernel_arguments> places;
  for (std::size_t i = 0; const detail::Argument& given : request.arguments) {
    if (given.buffer != nullptr) places[i] = recorder_.place(*given.buffer, given.is_written);
    ++i;
  }
  const auto kernels = recorder_.runtime_.kernels().if_built(request.module);
  if (kernels.empty()) {
    recorder_.unbuilt_ = &request.module;
    return;
  }
  recorder_.commands_.launch(kernels[request.kernel], request,
                             std::span(places).first(request.arguments.size()));
}

void Step::enqueue_fill(const detail::BufferRange& to, std::span<const std::byte> pattern) {
  recorder_.commands_.fill(recorder_.place(to, true), pattern);
}

void Step::enqueue_copy(const detail::BufferRange& from, const detail::BufferRange& to) {
  const detail::Place source = recorder_.place(from, false);
  const detail::Place target = recorder_.place(to, true);
  const detail::HostBytes* input = recorder_.on_host(from.state->index);
  if (input == nullptr) return recorder_.commands_.copy(source, target);
  recorder_.commands_.write(target, {input->owner, input->data + from.offset, source.extent.bytes});
}

}  // namespace gpureco
