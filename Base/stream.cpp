#include "Base/stream.hpp"

#include <fmt/core.h>

#include "Base/detail/exec/stream_state.hpp"

namespace gpureco {
namespace {

detail::Place place_for(const detail::StreamState& stream, const detail::BufferRange& range) {
  return detail::held_place(range, stream.runtime().arena());
}

void check_owner(const detail::HostBytes& host) {
  if (host.size == 0 || host.owner) return;
  throw Error(ErrorKind::usage, "a HostBuffer needs an owner that keeps its elements alive");
}

}  // namespace

Stream::Stream(std::shared_ptr<detail::StreamState> state)
    : state_(std::move(state)), id_(state_->id()) {}

Stream& Stream::operator=(Stream&& other) noexcept {
  if (this == &other) return *this;
  drop();
  state_ = std::move(other.state_);
  joined_ = std::move(other.joined_);
  id_ = other.id_;
  return *this;
}

Stream::~Stream() { drop(); }

void Stream::drop() noexcept {
  if (state_ && state_->runtime().is_inherited()) detail::leak(std::exchange(state_, nullptr));
  if (state_) std::exchange(state_, nullptr)->join();
}

detail::StreamState& Stream::open() const {
  if (!state_) {
    throw Error(
        ErrorKind::usage,
        fmt::format("stream {} was joined or moved away, and takes no work; fork another", id_));
  }
  state_->runtime().throw_if_ended();
  return *state_;
}

detail::HostBytes Stream::pinned(std::size_t bytes) const {
  return open().runtime().host_pool().acquire(bytes);
}

detail::HostBytes Stream::stage(std::span<const std::byte> bytes) const {
  return open().runtime().host_pool().copy_of(bytes);
}

Stream& Stream::enqueue_write(const detail::BufferRange& to, detail::HostBytes from) {
  check_owner(from);
  const detail::Place place = place_for(open(), to);
  state_->enqueue([&](detail::CommandList& commands) {
    commands.write(place, std::move(from));
    commands.keep(to.state);
  });
  return *this;
}

Stream& Stream::enqueue_read(const detail::BufferRange& from, detail::HostBytes to) {
  check_owner(to);
  const detail::Place place = place_for(open(), from);
  state_->enqueue([&](detail::CommandList& commands) {
    commands.read(place, std::move(to));
    commands.keep(from.state);
  });
  return *this;
}

void Stream::enqueue_fill(const detail::BufferRange& to, std::span<const std::byte> pattern) {
  const detail::Place place = place_for(open(), to);
  state_->enqueue([&](detail::CommandList& commands) {
    commands.fill(place, pattern);
    commands.keep(to.state);
  });
}

void Stream::enqueue_copy(const detail::BufferRange& from, const detail::BufferRange& to) {
  const detail::Place source = place_for(open(), from);
  const detail::Place target = place_for(*state_, to);
  state_->enqueue([&](detail::CommandList& commands) {
    commands.copy(source, target);
    commands.keep(from.state);
    commands.keep(to.state);
  });
}

void Stream::enqueue_launch(const detail::LaunchRequest& request) {
  const auto& kernel = open().runtime().kernels().of(request.module)[request.kernel];
  std::array<detail::Place, detail::max_kernel_arguments> places;
  for (std::size_t i = 0; const detail::Argument& given : request.arguments) {
    if (given.buffer != nullptr) places[i] = place_for(*state_, *given.buffer);
    ++i;
  }
  state_->enqueue([&](detail::CommandList& commands) {
    commands.launch(kernel, request, std::span(places).first(request.arguments.size()));
    for (const detail::Argument& given : request.arguments) {
      if (given.buffer != nullptr) commands.keep(given.buffer->state);
    }
  });
}

Stream& Stream::after(const Event& event) {
  const detail::StreamState& stream = open();
  const auto& awaited = detail::Access::completion(event);
  if (!awaited) return *this;
  if (awaited->pool() != &stream.runtime().device().completions()) {
    throw Error(ErrorKind::usage,
                fmt::format("stream {} cannot wait for an event of another device; wait on the "
                            "host, or let the two Reconstruction objects share a device",
                            id_));
  }
  if (event.status() == EventStatus::done) return *this;
  state_->enqueue([&](detail::CommandList& commands) {
    commands.add_completion(detail::Command::Kind::wait, awaited);
  });
  return *this;
}

Stream& Stream::after(std::span<const Event> events) {
  for (const Event& event : events) after(event);
  return *this;
}

Event Stream::checkpoint() { return open().checkpoint(); }

Event Stream::join() {
  joined_ = open().join();
  state_.reset();
  return joined_;
}

Event Stream::unreported() { return state_ ? state_->unreported() : std::exchange(joined_, {}); }

bool Stream::synchronize(Deadline deadline, const std::stop_token& stop) {
  return checkpoint().wait(deadline, stop);
}

}  // namespace gpureco
