#include "Base/detail/util/process_mark.hpp"

#include <pthread.h>

#include <atomic>

namespace gpureco::detail {
namespace {

/// Changes only in a new child, which has one thread.
unsigned& forks_so_far() {
  static unsigned forks = 0;
  [[maybe_unused]] static const int once = pthread_atfork(nullptr, nullptr, [] { ++forks; });
  return forks;
}

}  // namespace

ProcessMark::ProcessMark() : generation_(forks_so_far()) {}

bool ProcessMark::is_inherited() const { return generation_ != forks_so_far(); }

void ProcessMark::throw_if_inherited() const {
  if (is_inherited()) throw inherited_error();
}

Error inherited_error() {
  return {ErrorKind::usage,
          "this object was made before fork(), and its threads stayed in the parent; make a new "
          "Reconstruction in the child"};
}

void leak(std::shared_ptr<const void> object) {
  struct Leaked {
    std::shared_ptr<const void> object;
    Leaked* next = nullptr;
  };
  static std::atomic<Leaked*> newest = nullptr;
  auto* leaked = new Leaked{std::move(object)};
  leaked->next = newest.exchange(leaked);
}

}  // namespace gpureco::detail
