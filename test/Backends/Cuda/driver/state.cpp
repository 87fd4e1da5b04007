#include "test/Backends/Cuda/driver/state.hpp"

#include <algorithm>
#include <cstdio>
#include <cstdlib>
#include <thread>

namespace gpureco::test::nvidia {
namespace {

void start(State& driver, const Script& script) {
  driver.script = script;
  driver.record = {};
  driver.is_initialized = false;
  driver.cards.clear();
  for (const Card& card : script.cards)
    driver.cards.push_back(std::make_shared<CardState>(CardState{card}));
}

void serve(const std::shared_ptr<Stream>& stream) {
  std::unique_lock lock(state().mutex);
  CUresult& sticky_error = stream->context->card->sticky_error;
  while (true) {
    state().changed.wait(lock, [&] { return stream->is_destroyed || !stream->tasks.empty(); });
    if (stream->tasks.empty()) return;
    if (sticky_error == CUDA_SUCCESS) {
      const Task& task = stream->tasks.front();
      lock.unlock();
      const CUresult result = task();
      lock.lock();
      if (sticky_error == CUDA_SUCCESS) sticky_error = result;
    }
    stream->tasks.pop_front();
    --stream->context->pending_tasks;
    state().changed.notify_all();
  }
}

}  // namespace

// Never freed: a stream's thread may outlive `main`.
State& state() {
  static State* const driver = [] {
    auto* const fresh = new State;
    start(*fresh, {});
    return fresh;
  }();
  return *driver;
}

std::vector<CUcontext>& context_stack() {
  thread_local std::vector<CUcontext> stack;
  return stack;
}

Block::Block(const Context* its_owner, std::size_t size)
    : owner(its_owner), storage(nullptr, std::free) {
  constexpr std::size_t page = 4096;
  constexpr std::size_t most_garbage = 1 << 24;  // Pages that nobody touches cost nothing.
  storage.reset(static_cast<std::byte*>(std::aligned_alloc(page, (size / page + 1) * page)));
  bytes = {storage.get(), size};
  std::fill_n(bytes.begin(), std::min(size, most_garbage), std::byte{0xa5});
}

Call::Call(std::string_view name, Needs needs)
    : name_(name.substr(0, name.find("_v"))), lock_(state().mutex), refusal_(admit(needs)) {}

CUresult Call::admit(Needs needs) {
  State& driver = state();
  const long number = ++driver.record.calls[std::string(name_)];
  require(needs == Needs::nothing || driver.is_initialized, "cuInit must have succeeded");
  if (needs == Needs::context) {
    require(!context_stack().empty(), "the thread must have a current context");
    context_ = find(driver.contexts, context_stack().back());
  }
  if (name_ == driver.script.failing_function && number == driver.script.failing_call) {
    if (!driver.script.failure_is_sticky || !context_) return CUDA_ERROR_UNKNOWN;
    // A GPU has stopped by the time it reports this. A task that runs here cannot be stopped.
    wait_for(*context_);
    context_->card->sticky_error = CUDA_ERROR_LAUNCH_FAILED;
  }
  if (!context_ || context_->card->sticky_error == CUDA_SUCCESS) return CUDA_SUCCESS;
  return wait_for(*context_);
}

void Call::require(bool rule_is_kept, const char* rule) const {
  if (rule_is_kept) return;
  std::fprintf(stderr, "%s breaks a rule of CUDA: %s\n", std::string(name_).c_str(), rule);
  std::abort();
}

CUresult Call::create_stream(CUstream* handle) const {
  const auto stream = std::make_shared<Stream>();
  stream->context = context_;
  std::thread(serve, stream).detach();
  return add(state().streams, handle, stream);
}

CUresult Call::enqueue(CUstream handle, Task task) const {
  find(state().streams, handle)->tasks.push_back(std::move(task));
  ++context_->pending_tasks;
  state().changed.notify_all();
  return CUDA_SUCCESS;
}

CUresult Call::wait_for(CUstream handle) {
  const auto stream = find(state().streams, handle);
  state().changed.wait(lock_, [&] { return stream->tasks.empty(); });
  return context_->card->sticky_error;
}

CUresult Call::wait_for(const Context& context) {
  state().changed.wait(lock_, [&] { return context.pending_tasks == 0; });
  return context.card->sticky_error;
}

void play(const Script& script) {
  const std::scoped_lock lock(state().mutex);
  start(state(), script);
  context_stack().clear();
  state().changed.notify_all();
}

Record record() {
  const std::scoped_lock lock(state().mutex);
  return state().record;
}

void release_kernels() {
  const std::scoped_lock lock(state().mutex);
  state().script.holds_kernels = false;
  state().changed.notify_all();
}

std::size_t current_contexts() { return context_stack().size(); }

}  // namespace gpureco::test::nvidia
