#include "Standalone/Runner/detail/process/own_program.hpp"

#include <link.h>
#include <spawn.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

#include <algorithm>
#include <cerrno>
#include <csignal>
#include <cstdio>
#include <memory>
#include <span>
#include <system_error>
#include <thread>

namespace gpureco::runner::detail {
namespace {

pid_t spawn(std::vector<std::string>& arguments, int output) {
  std::vector<char*> pointers{program_invocation_name};
  for (std::string& argument : arguments) pointers.push_back(argument.data());
  pointers.push_back(nullptr);
  posix_spawn_file_actions_t files;
  posix_spawn_file_actions_init(&files);
  posix_spawn_file_actions_adddup2(&files, output, STDOUT_FILENO);
  posix_spawn_file_actions_adddup2(&files, output, STDERR_FILENO);
  // Always at its end, like /dev/null, which a chroot may lack.
  posix_spawn_file_actions_adddup2(&files, output, STDIN_FILENO);
  pid_t child = 0;
  const int code = posix_spawn(&child, "/proc/self/exe", &files, nullptr, pointers.data(), environ);
  posix_spawn_file_actions_destroy(&files);
  if (code == 0) return child;
  throw std::system_error(code, std::generic_category(), "cannot start a second process");
}

std::string last_of(int file) {
  constexpr off_t most = 16 << 20;
  const off_t size = lseek(file, 0, SEEK_END);
  std::string text(static_cast<std::size_t>(std::clamp<off_t>(size, 0, most)), '\0');
  const ssize_t got = pread(file, text.data(), text.size(), size - std::ssize(text));
  text.resize(static_cast<std::size_t>(std::max<ssize_t>(got, 0)));
  return text;
}

}  // namespace

std::string build_notes() {
  std::string notes;
  const auto read_first = [](dl_phdr_info* object, std::size_t, void* text) {
    for (const ElfW(Phdr) & segment : std::span(object->dlpi_phdr, object->dlpi_phnum)) {
      if (segment.p_type != PT_NOTE) continue;
      const auto* start = reinterpret_cast<const char*>(object->dlpi_addr + segment.p_vaddr);
      static_cast<std::string*>(text)->append(start, segment.p_memsz);
    }
    return 1;
  };
  ::dl_iterate_phdr(read_first, &notes);
  return notes;
}

ChildEnd run_child(std::vector<std::string> arguments, std::chrono::seconds limit,
                   const std::stop_token& stop) {
  constexpr std::chrono::milliseconds between_looks(5);
  // Unlike a pipe, a file is never full, and nobody has to wait until all have closed it.
  const std::unique_ptr<FILE, int (*)(FILE*)> output(
      fdopen(memfd_create("output", MFD_CLOEXEC), "r"), fclose);
  if (!output) throw std::system_error(errno, std::generic_category(), "cannot open a file");
  const pid_t child = spawn(arguments, fileno(output.get()));
  const auto deadline = std::chrono::steady_clock::now() + limit;
  int status = 0;
  while (waitpid(child, &status, WNOHANG) == 0) {
    if (stop.stop_requested() || std::chrono::steady_clock::now() > deadline) {
      kill(child, SIGKILL);  // One that a driver holds may never end, so nobody waits for it.
      return {last_of(fileno(output.get())), 0, true};
    }
    std::this_thread::sleep_for(between_looks);
  }
  return {last_of(fileno(output.get())), WIFSIGNALED(status) ? WTERMSIG(status) : 0};
}

void be_expendable() {
  prctl(PR_SET_PDEATHSIG, SIGKILL);
  const rlimit none{};
  setrlimit(RLIMIT_CORE, &none);
}

}  // namespace gpureco::runner::detail
