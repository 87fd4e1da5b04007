// A host that runs out of memory or of threads.
#pragma once

#include <functional>
#include <string_view>
#include <thread>

#include "Base/error.hpp"

namespace gpureco::detail {

/// Of the kind `out_of_memory`, with what was wanted and the process's limits.
Error no_memory_for(std::string_view wanted);

/// In a handler: throws the exception again, but that error in place of a std::bad_alloc.
[[noreturn]] void rethrow_needing_memory_for(std::string_view wanted);

/// Throws an error of the kind `out_of_memory` that names the purpose, as "for callbacks". The
/// thread's stack never takes the last of the address space: small allocations would then fail
/// everywhere, also where nothing can be done about it.
std::thread start_thread(std::string_view purpose, std::function<void()> body);

/// Throws the same if `count` threads with such stacks could not start now. For a library that
/// ends the process when one of its threads cannot.
void check_room_for_threads(std::string_view purpose, unsigned count, std::size_t stack_bytes);

}  // namespace gpureco::detail
