// A context on one card, which all that is made on that card shares. It is not the card's primary
// one: there a stuck kernel would block the host program's calls, and those of a later start.
#pragma once

#include <memory>
#include <type_traits>

#include "Backends/Cuda/discovery.hpp"

namespace gpureco::cuda {

class Context {
 public:
  Context(Card card, Logger log);
  Context(const Context&) = delete;
  Context& operator=(const Context&) = delete;
  ~Context();

  [[nodiscard]] const Card& card() const { return card_; }
  [[nodiscard]] const Logger& log() const { return log_; }

  /// Calls in this context, and leaves the thread with its own: it may be the host program's.
  template <class... Parameter>
  Outcome call(const Function<CUresult(Parameter...)>& function,
               std::type_identity_t<Parameter>... arguments) const {
    if (const Outcome entry = cu().cuCtxPushCurrent(handle_); entry.failed()) return entry;
    const Outcome outcome = function(arguments...);
    leave();
    return outcome;
  }

  /// For calls in destructors, which cannot throw. A sticky error has been reported already.
  void warn_of(Outcome outcome) const noexcept;

 private:
  void leave() const noexcept;

  Card card_;
  Logger log_;
  CUcontext handle_ = nullptr;
};

using SharedContext = std::shared_ptr<const Context>;

struct Release {
  const Context* context = nullptr;  ///< Outlives the handle.
  void operator()(CUstream handle) const;
  void operator()(CUevent handle) const;
  void operator()(CUmodule handle) const;
};

template <class Handle>
using Owned = std::unique_ptr<std::remove_pointer_t<Handle>, Release>;

/// Makes a stream or an event.
template <class Handle>
Owned<Handle> create(const Context& context, const Function<CUresult(Handle*, unsigned)>& function,
                     unsigned flags) {
  Handle handle = nullptr;
  context.call(function, &handle, flags).check();
  return {handle, Release{&context}};
}

}  // namespace gpureco::cuda
