#include "Base/scope.hpp"

#include <algorithm>
#include <utility>

#include "Base/detail/exec/device_set.hpp"
#include "Base/detail/exec/stream_state.hpp"

namespace gpureco {

Scope::Scope(Reconstruction& rec) : runtime_(detail::device_set_of(rec)->first()) {}

Scope::~Scope() {
  if (runtime_->is_inherited()) {
    detail::leak(runtime_);
    return;
  }
  try {
    synchronize();
  } catch (const std::exception& error) {
    runtime_->log().error(std::string("a scope ended with failed work: ") + error.what());
  }
}

Stream& Scope::fork() { return streams_.emplace_back(Stream(runtime_->fork())); }

void Scope::add(const Event& event) {
  const auto& state = detail::Access::completion(event);
  if (state && state->pool() != &runtime_->device().completions()) {
    throw Error(ErrorKind::usage, "a scope cannot take an event of another device");
  }
  if (event.status() != EventStatus::done) pending_.push_back(event);
}

void Scope::check_device(const detail::BufferRange& buffer) const {
  detail::held_place(buffer, runtime_->arena());
}

bool Scope::synchronize(Deadline deadline, const std::stop_token& stop) {
  for (Stream& stream : streams_) add(stream.unreported());
  const auto ends = [&](const Event& event) { return detail::wait_for_end(event, deadline, stop); };
  return std::ranges::all_of(pending_, ends) && wait_all(std::exchange(pending_, {}));
}

}  // namespace gpureco
