// What the child of a fork() can do with its parent's objects, and with new ones.
#include <sys/wait.h>
#include <unistd.h>

#include "Base/scope.hpp"
#include "test/Base/sample_chain.hpp"

// ThreadSanitizer allows the child of a process with threads none of its own.
#ifndef __SANITIZE_THREAD__

namespace gpureco::test {
namespace {

bool passes_after_fork(const std::function<void()>& body) {
  const pid_t child = fork();
  if (child == 0) {
    alarm(patience.count());
    body();
    exit_with_result();
  }
  int status = -1;
  waitpid(child, &status, 0);
  return status == 0;
}

using AfterFork = OnAnyBackend;
GPURECO_ON_EVERY_BACKEND(AfterFork);

TEST_P(AfterFork, InheritedObjectsRefuseWorkAndCanBeDropped) {
  auto& chain = start({"debug.poison=on"}).add_chain<SampleChain>();
  std::optional finished = chain.submit(counting(5));
  finished->event().on_end([](const Event&) {});
  finished->get();
  std::optional buffer = rec->allocate<u32>("words", 9);
  std::optional host = rec->pinned<u32>(9);
  std::optional<Scope> scope(std::in_place, *rec);
  std::optional gate = rec->user_event();
  std::optional stream = rec->fork();
  std::optional held = stream->after(gate->event()).fill(*buffer, 7).read(*buffer);
  scope->add(held->event());

  EXPECT_TRUE(passes_after_fork([&] {
    const std::function<void()> calls[] = {[&] { chain.submit(counting(5)); },
                                           [&] { chain.set(chain.gain, 2); },
                                           [&] { rec->add_chain<SampleChain>(); },
                                           [&] { rec->synchronize(); },
                                           [&] { (void)rec->fork(); },
                                           [&] { (void)rec->user_event(); },
                                           [&] { (void)rec->pinned<u32>(1); },
                                           [&] { (void)rec->allocate<u32>("more", 1); },
                                           [&] { (void)rec->memory(); },
                                           [&] { Reconstruction(settings(), *rec); },
                                           [&] { stream->zero(*buffer); },
                                           [&] { scope->synchronize(); },
                                           [&] { gate->complete(); },
                                           [&] { held->event().on_end([](const Event&) {}); },
                                           [&] { held->get(); }};
    for (const auto& call : calls) EXPECT_ERROR(call(), usage, "before fork()") << &call - calls;
    EXPECT_TRUE(held->is_ready());
    EXPECT_EQ(signals(*finished), squares(counting(5)));
    rec->finalize();
    rec.reset(), scope.reset(), stream.reset(), gate.reset();
    held.reset(), host.reset(), buffer.reset(), finished.reset();
  }));

  gate->complete();
  EXPECT_EQ(words_of(held->get(patience)), Words(9, 7));
}

TEST_P(AfterFork, ANewReconstructionWorksOnTheCpuBackendOnly) {
  const Words codes = valid_codes(100'000);
  EXPECT_EQ(signals(start().add_chain<SampleChain>().submit(codes)), squares(codes));
  EXPECT_TRUE(passes_after_fork([&] {
    Reconstruction fresh(settings_of({"", on_cpu_backend() ? "cpu" : "auto", {"threads=2"}}));
    EXPECT_EQ(signals(fresh.add_chain<SampleChain>().submit(codes)), squares(codes));
    EXPECT_EQ(fresh.device().backend, "cpu");
    if (!on_cpu_backend()) {
      EXPECT_ERROR(Reconstruction(settings()), no_device, "before fork()");
    }
  }));
}

}  // namespace
}  // namespace gpureco::test

#endif
