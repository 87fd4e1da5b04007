// All that the stand-in driver knows, behind one lock.
#pragma once

#include <chrono>
#include <condition_variable>
#include <deque>
#include <functional>
#include <map>
#include <memory>
#include <mutex>
#include <optional>

#include "test/Backends/Cuda/driver/script.hpp"
#include "test/Backends/Cuda/ptx/ptx.hpp"

namespace gpureco::test::nvidia {

/// A card as this process sees it.
struct CardState {
  Card script;
  CUresult sticky_error = CUDA_SUCCESS;
  std::size_t used_bytes = 0;
};

struct Context {
  std::shared_ptr<CardState> card;
  long pending_tasks = 0;
  std::string printed{};  ///< By kernels, since the host last synchronised.
};

/// Device or pinned memory. A task that uses it holds it.
struct Block {
  Block(const Context* its_owner, std::size_t size);

  const Context* owner;
  std::unique_ptr<std::byte[], void (*)(void*)> storage;
  std::span<std::byte> bytes;
};

/// Runs without the lock.
using Task = std::function<CUresult()>;

struct Stream {
  std::shared_ptr<Context> context;
  std::deque<Task> tasks;  ///< The first may be running.
  bool is_destroyed = false;
};

struct Event {
  using Moment = std::optional<std::chrono::steady_clock::time_point>;
  bool is_timed = false;
  std::shared_ptr<Moment> moment;  ///< Null until it is recorded, and empty until it is reached.
};

struct Function {
  std::weak_ptr<ptx::Code> code;
  const ptx::Kernel* kernel = nullptr;
};

/// Handles are numbers that are never used again.
template <class T>
struct Handles {
  struct Entry {
    std::shared_ptr<T> object;
    const Context* owner;
  };
  std::map<const void*, Entry> entries;
};

struct State {
  std::mutex mutex;
  std::condition_variable changed;
  Script script;
  Record record;
  bool is_initialized = false;
  std::vector<std::shared_ptr<CardState>> cards;
  std::uintptr_t last_handle = 0x1000;
  Handles<Context> contexts;
  Handles<Stream> streams;
  Handles<Event> events;
  Handles<ptx::Code> modules;
  Handles<Function> functions;
  std::vector<std::shared_ptr<Block>> allocations{ptx::first_allocation};  ///< By window.
  std::map<const std::byte*, std::shared_ptr<Block>> pinned;
};

State& state();
std::vector<CUcontext>& context_stack();

enum class Needs { nothing, initialization, context };

/// One call of the API, from its checks to its return. It holds the lock.
class Call {
 public:
  Call(std::string_view name, Needs needs);

  /// What the call has to return at once, if that is not success.
  [[nodiscard]] CUresult refusal() const { return refusal_; }
  [[nodiscard]] Context& context() const { return *context_; }
  void require(bool rule_is_kept, const char* rule) const;

  template <class Handle, class T>
  CUresult add(Handles<T>& handles, Handle* handle, std::shared_ptr<T> object) const {
    *handle = reinterpret_cast<Handle>(++state().last_handle);
    handles.entries[*handle] = {std::move(object), context_.get()};
    return CUDA_SUCCESS;
  }
  template <class T>
  std::shared_ptr<T> find(Handles<T>& handles, const void* handle) const {
    const auto found = handles.entries.find(handle);
    require(found != handles.entries.end(), "a handle must be alive, and not the default stream");
    require(found->second.owner == nullptr || found->second.owner == context_.get(),
            "a handle must be of the current context");
    return found->second.object;
  }

  CUresult create_stream(CUstream* handle) const;
  CUresult enqueue(CUstream handle, Task task) const;
  /// These two give the sticky error that may have come meanwhile.
  CUresult wait_for(CUstream handle);
  CUresult wait_for(const Context& context);

 private:
  CUresult admit(Needs needs);

  std::string_view name_;
  std::unique_lock<std::mutex> lock_;
  std::shared_ptr<Context> context_;
  CUresult refusal_;
};

}  // namespace gpureco::test::nvidia

/// Opens each function of the API.
#define GR_CALL(needs)                                         \
  using namespace gpureco::test;                               \
  using namespace gpureco::test::nvidia;                       \
  Call call(static_cast<const char*>(__func__), Needs::needs); \
  if (call.refusal() != CUDA_SUCCESS) return call.refusal()
