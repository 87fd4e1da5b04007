#include "Base/detail/util/shortage.hpp"

#include <fmt/core.h>
#include <pthread.h>
#include <sys/mman.h>
#include <sys/resource.h>

#include <cerrno>
#include <latch>
#include <system_error>
#include <vector>

#include "Base/detail/util/text.hpp"

namespace gpureco::detail {
namespace {

std::string memory_limits() {
  std::string text;
  for (const auto& [resource, option] : {std::pair(RLIMIT_AS, 'v'), std::pair(RLIMIT_DATA, 'd')}) {
    rlimit limit{};
    if (getrlimit(resource, &limit) != 0 || limit.rlim_cur == RLIM_INFINITY) continue;
    text +=
        fmt::format("; ulimit -{} allows this process {}", option, format_bytes(limit.rlim_cur));
  }
  return text;
}

Error cannot_start(std::string_view threads, std::string_view purpose, int code) {
  return {ErrorKind::out_of_memory,
          fmt::format("cannot start {} {}: {}{}. Lower threads or in_flight, or raise the limits "
                      "on memory and processes (ulimit -v, -u)",
                      threads, purpose, std::generic_category().message(code), memory_limits())};
}

/// Address space that is held back while threads start.
class Headroom {
 public:
  Headroom() = default;
  Headroom(const Headroom&) = delete;
  Headroom& operator=(const Headroom&) = delete;
  ~Headroom() {
    if (is_held()) munmap(pages_, bytes);
  }
  [[nodiscard]] bool is_held() const { return pages_ != MAP_FAILED; }

 private:
  static constexpr std::size_t bytes = 16 << 20;
  void* pages_ = mmap(nullptr, bytes, PROT_READ | PROT_WRITE,
                      MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
};

void* await_release(void* latch) {
  static_cast<std::latch*>(latch)->wait();
  return nullptr;
}

}  // namespace

Error no_memory_for(std::string_view wanted) {
  return {
      ErrorKind::out_of_memory,
      fmt::format("the host is out of memory, and has no room for {}{}", wanted, memory_limits())};
}

void rethrow_needing_memory_for(std::string_view wanted) {
  try {
    throw;
  } catch (const std::bad_alloc&) {
    throw no_memory_for(wanted);
  }
}

std::thread start_thread(std::string_view purpose, std::function<void()> body) {
  int code = ENOMEM;
  try {
    if (const Headroom headroom; headroom.is_held()) return std::thread(std::move(body));
  } catch (const std::system_error& error) {
    code = error.code().value();
  } catch (const std::bad_alloc&) {
    code = ENOMEM;
  }
  throw cannot_start("a thread", purpose, code);
}

void check_room_for_threads(std::string_view purpose, unsigned count, std::size_t stack_bytes) {
  std::vector<pthread_t> started;
  started.reserve(count);
  std::latch release(1);
  pthread_attr_t attributes;
  pthread_attr_init(&attributes);
  pthread_attr_setstacksize(&attributes, stack_bytes);
  int code = 0;
  {
    const Headroom headroom;
    if (!headroom.is_held()) code = ENOMEM;
    for (pthread_t thread{}; code == 0 && started.size() < count;) {
      code = pthread_create(&thread, &attributes, await_release, &release);
      if (code == 0) started.push_back(thread);
    }
  }
  release.count_down();
  for (const pthread_t thread : started) pthread_join(thread, nullptr);
  pthread_attr_destroy(&attributes);
  if (code != 0)
    throw cannot_start(count == 1 ? "a thread" : fmt::format("{} threads", count), purpose, code);
}

}  // namespace gpureco::detail
