// A host that runs out of address space, as under `ulimit -v`.
#include <sys/resource.h>
#include <unistd.h>

#include <fstream>

#include "Backends/Cpu/host_facts.hpp"
#include "test/Base/sample_chain.hpp"

// A sanitizer does not survive such a limit.
#if !defined(__SANITIZE_ADDRESS__) && !defined(__SANITIZE_THREAD__)

namespace gpureco::test {
namespace {

/// While it lasts, the process may take this much more than it has.
class Allowance {
 public:
  explicit Allowance(std::size_t mebibytes) {
    std::size_t pages = 0;
    std::ifstream("/proc/self/statm") >> pages;
    getrlimit(RLIMIT_AS, &before_);
    const rlimit limit{pages * getpagesize() + (mebibytes << 20), before_.rlim_max};
    setrlimit(RLIMIT_AS, &limit);
  }
  ~Allowance() { setrlimit(RLIMIT_AS, &before_); }

 private:
  rlimit before_{};
};

class Shortage : public testing::Test, protected Rig {
 protected:
  Reconstruction& start(const Texts& more = {"threads=1"}) {
    return start_with(settings_of({"", "cpu", more}));
  }
};

TEST_F(Shortage, OfThreadsNamesTheOneThatCannotStart) {
  const auto body = [&] {
    {
      const Allowance none(1);
      EXPECT_ERROR(start(), out_of_memory, "cannot start a thread to watch", "ulimit -v allows");
      if (cpu::usable_cores() > 1) {
        EXPECT_ERROR(start({"threads=2"}), out_of_memory, "for the CPU backend", "Lower threads");
      }
    }
    auto& chain = start().add_chain<SampleChain>();
    UserEvent gate = rec->user_event();
    const Allowance little(4);
    EXPECT_ERROR(gate.event().on_end([](const Event&) {}), out_of_memory, "thread for callbacks");
    gate.complete();
    EXPECT_ERROR(signals(chain.submit(counting(5))), out_of_memory, "thread for streams");
    rec.reset();
  };
  EXPECT_PASSES_IN_CHILD(body);
}

TEST_F(Shortage, OfThreadsLetsFewerEventsRunAtOnce) {
  const auto body = [&] {
    auto& chain = start({"threads=1", "in_flight=64", "streams=64"}).add_chain<SampleChain>();
    std::atomic<bool> is_held = true;
    add_action(chain, [&](Step&) { deferred::pause_while(is_held); });
    const Allowance some(60);
    std::vector<Future<Results>> events;
    for (u32 i = 0; i < 64; ++i) events.push_back(chain.submit(valid_codes(9, i)));
    is_held = false;
    for (u32 i = 0; i < 64; ++i) EXPECT_EQ(signals(events[i]), squares(valid_codes(9, i)));
    EXPECT_TRUE(mentions(log(), {"warning: only ", "run at once: cannot start a thread"}));
  };
  EXPECT_PASSES_IN_CHILD(body);
}

TEST_F(Shortage, OfMemorySaysWhatWasWantedAndSparesLaterWork) {
  const auto body = [&] {
    auto& chain = start({"threads=1", "memory.initial=200M"}).add_chain<SampleChain>();
    auto& other = rec->add_chain<SampleChain>();
    const Words large(40 << 20);
    EXPECT_EQ(signals(chain.submit(counting(5))), squares(counting(5)));
    const Allowance some(20);
    EXPECT_ERROR(rec->permanent<u32>("map", large), out_of_memory, "a copy of map", "160.0 MiB");
    EXPECT_ERROR(rec->pinned<u32>(large.size()), out_of_memory, "160.0 MiB", "ulimit -v");
    EXPECT_ERROR(signals(chain.submit(large)), out_of_memory, "160.0 MiB");
    const auto declare = [&](Plan& plan) {
      plan.permanent<u32>("map", large);
      return [](Step&) {};
    };
    EXPECT_ERROR(other.add<Improvised>("greedy", declare), out_of_memory, "the step greedy");
    EXPECT_EQ(signals(other.submit(counting(5))), squares(counting(5)));
  };
  EXPECT_PASSES_IN_CHILD(body);
}

}  // namespace
}  // namespace gpureco::test

#endif
