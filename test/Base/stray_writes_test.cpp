// The setting debug.guards.
#include "test/Base/sample_chain.hpp"

namespace gpureco::test {
namespace {

class StrayWrites : public OnAnyBackend {
 protected:
  void start_poking(const Texts& more) {
    chain_ = &start(more).add_chain<SampleChain>();
    chain_->add<Improvised>("careless", [this](Plan& plan) {
      plan.scratch<u32>("bystander", 1'000'000);
      plan.scratch<u32>("other", 50'000);
      return [this, before = plan.scratch<u32>("before", 200'000),
              victim = plan.scratch<u32>("victim", 100'000),
              small = plan.scratch<u32>("small", 100)](Step& step) {
        step.launch<mixing::poke>(1, before, is_far_ ? victim : small, index_);
      };
    });
  }
  Words poke_in_chain(int index, bool is_far = false) {
    index_ = index;
    is_far_ = is_far;
    return signals(chain_->submit(counting(5)));
  }
  bool poke_on_stream(int index) {
    const auto before = rec->allocate<u32>("before", 100);
    const auto small = rec->allocate<u32>("small", 100);
    return rec->fork().launch<mixing::poke>(1, before, small, index).synchronize();
  }

 private:
  SampleChain* chain_ = nullptr;
  int index_ = 0;
  bool is_far_ = false;
};
GPURECO_ON_EVERY_BACKEND(StrayWrites);

TEST_P(StrayWrites, NameTheKernelTheBufferAndTheElement) {
  start_poking({"debug.guards=on", "launch.shape=auto"});
  for (const int index : {100, 111, 200, 1000, 4000}) {
    const std::string text = "kernel poke overran the buffer small: it wrote element " +
                             std::to_string(index) + " of 100";
    EXPECT_ERROR(poke_in_chain(index), kernel, text);
    EXPECT_ERROR(poke_on_stream(index), kernel, text);
  }
  EXPECT_EQ(poke_in_chain(99), squares(counting(5)));
  EXPECT_TRUE(poke_on_stream(99));
}

TEST_P(StrayWrites, OfAnEventAreSeenBeyondTheGuards) {
  start_poking({"debug.guards=on", "debug.poison=on"});
  EXPECT_ERROR(poke_in_chain(-1), kernel, "kernel poke wrote outside", "small",
               "element -1 of 100");
  EXPECT_ERROR(poke_in_chain(120'000, true), kernel, "in the room of other", "buffer victim",
               "element 120000 of 100000");
}

TEST_P(StrayWrites, WithVectorLanesBeginAfterTheLastPack) {
  start_poking({"debug.guards=on", "launch.shape=cpu"});
  EXPECT_EQ(poke_in_chain(111), squares(counting(5)));
  EXPECT_ERROR(poke_in_chain(112), kernel, "overran the buffer small", "element 112 of 100");
}

}  // namespace
}  // namespace gpureco::test
