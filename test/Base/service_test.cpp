// Chains in a program that runs for long: conditions, statistics, and chains that come and go.
#include <malloc.h>

#include <future>

#include "Base/detail/exec/device_set.hpp"
#include "test/Base/sifting_chain.hpp"

namespace gpureco::test {
namespace {

using Conditions = Sifting;
ON_EVERY_BACKEND_AND_A_USERS(Conditions);

TEST_P(Conditions, StayWithTheEventsThatCameWithThem) {
  SiftingChain& chain = start_chain({"in_flight=3", "backlog=20", "memory.initial=0"});
  const auto gains_of = [](u32 version) { return counting(10 + version % 4 * 3000, version + 1); };
  std::vector<Future<Results>> futures;
  for (u32 i = 0; i < 24; ++i) {
    if (i % 2 == 1) {
      EXPECT_EQ(chain.set(chain.gains, gains_of(i / 2 + 1)), i / 2 + 1);
    }
    futures.push_back(chain.submit_readout(readout(i * i)));
  }
  for (u32 i = 0; i < futures.size(); ++i) {
    expect_sifted(futures[i].get(patience), readout(i * i), gains_of((i + 1) / 2));
    EXPECT_EQ(futures[i].get().versions().at("gains"), (i + 1) / 2);
  }
  chain.set(chain.gains, {});
  EXPECT_ERROR(chain.submit_readout(readout(1)).get(patience), kernel, "there is no channel");
}

TEST_P(Conditions, LeaveMemoryFlat) {
  SiftingChain& chain = start_chain({"in_flight=2", "memory.limit=2M", "memory.initial=0"});
  Words gains(100'000);
  std::vector<Future<Results>> futures;
  const auto heap_after = [&](u32 updates) {
    for (u32 i = 0; i < updates; ++i) {
      gains[1] = static_cast<u32>(futures.size());
      chain.set(chain.gains, gains);
      futures.push_back(chain.submit_readout(readout(1)));
    }
    rec->synchronize();
    const struct mallinfo2 heap = mallinfo2();
    return heap.uordblks + heap.hblkhd;
  };
  const std::size_t warm = heap_after(10);
  EXPECT_LT(heap_after(100), warm + 10 * gains.size() * sizeof(u32));
  for (u32 i = 0; i < futures.size(); ++i) expect_sifted(futures[i].get(), readout(1), {0, i});
}

TEST_P(Conditions, AndSettingsAreNamedByTheResults) {
  SiftingChain& chain = start_chain({"backlog=7"});
  const auto before = chain.submit_readout(readout(5));
  chain.change_threshold(9);
  chain.switch_step("sum", false);
  const Results after = chain.submit_readout(readout(5)).get(patience);
  chain.change_threshold(11);
  EXPECT_EQ(before.get().value(chain.threshold), 1U);
  EXPECT_FALSE(before.get().settings().entries().contains("sifting.threshold"));
  EXPECT_EQ(before.get().steps_off(), Texts());
  EXPECT_EQ(after.value(chain.threshold), 9U);
  EXPECT_EQ(after.settings().entries().at("sifting.threshold").value, "9");
  EXPECT_EQ(after.settings().entries().at("backlog").value, "7");
  EXPECT_EQ(after.steps_off(), Texts({"sum"}));
  EXPECT_EQ(chain.settings().entries().at("sifting.threshold").value, "11");
  EXPECT_ERROR(after.value(rec->add_chain<SampleChain>().gain), usage, "gain was not declared");
}

using Service = OnScriptedDevice;

TEST_F(Service, UploadsOnlyTheConditionsThatChanged) {
  start({"memory.initial=0"});
  SiftingChain* chains[] = {&rec->add_chain<SiftingChain>(), &rec->add_chain<SiftingChain>()};
  Condition<u32> small;
  chains[0]->add<Improvised>("small", [&](Plan& plan) {
    return small = plan.condition<u32>("small", Words(1)), [](Step&) {};
  });
  const Words gains(100'000, 3);
  for (SiftingChain* chain : chains) chain->set(chain->gains, gains);
  for (int round = 0; round < 6; ++round) {
    if (round == 2) rec->reset_timers();
    chains[0]->set(small, Words(1));
    for (SiftingChain* chain : chains)
      expect_sifted(chain->submit_readout(readout(4)).get(patience), readout(4), gains);
  }
  EXPECT_LT(timer("upload").bytes, 1000U);
  EXPECT_TRUE(
      mentions(to_string(rec->memory()), {"the conditions of sifting#2", "gains (conditions)"}));
}

TEST_F(Service, UploadsConditionsWhileAnEventHoldsTheOldOnes) {
  auto& chain = start({"in_flight=2"}).add_chain<SiftingChain>();
  expect_sifted(chain.submit_readout(readout(4)).get(patience), readout(4));
  const auto running = [&] {
    auto future = chain.submit_readout(readout(4));
    EXPECT_TRUE(eventually([&] { return future.event().status() == EventStatus::running; }));
    return future;
  };
  script->is_frozen = true;
  const auto earlier = running();
  const Words gains(10, 3);
  chain.set(chain.gains, gains);
  const auto later = running();
  EXPECT_EQ(std::ranges::count(rec->memory().map, "the conditions of sifting", &SlotPlace::name),
            2);
  script->is_frozen = false;
  expect_sifted(earlier.get(patience), readout(4));
  expect_sifted(later.get(patience), readout(4), gains);
}

TEST_F(Service, SaysWhenConditionsDoNotFit) {
  auto& chain = start({"memory.initial=0", "memory.limit=64K"}).add_chain<SiftingChain>();
  chain.set(chain.gains, Words(20'000));
  EXPECT_ERROR(chain.submit_readout(readout(4)).get(patience), out_of_memory, "with its conditions",
               "memory.limit");
  chain.set(chain.gains, first_gains);
  expect_sifted(chain.submit_readout(readout(4)).get(patience), readout(4));
}

TEST_F(Service, RemovesAChainAfterItsEvents) {
  start({"memory.initial=0", "memory.limit=128K"});
  for (u32 round = 0; round < 30; ++round) {
    auto& chain = rec->add_chain<SiftingChain>();
    const Words gains(10'000, round);
    chain.set(chain.gains, gains);
    const auto future = chain.submit_readout(readout(7));
    rec->remove_chain(chain);
    expect_sifted(future.get(0s), readout(7), gains);
  }
  auto& chain = rec->add_chain<SampleChain>();
  EXPECT_EQ(signals(chain.submit(counting(3))), Words({0, 1, 4}));
  EXPECT_ERROR(Reconstruction(Settings(), *rec).remove_chain(chain), usage, "not one of this");
  rec->remove_chain(chain);
  EXPECT_TRUE(eventually([&] { return rec->memory().used_bytes == 0; }));
}

TEST_F(Service, HasLiveStatistics) {
  auto& chain = start({"in_flight=2", "backlog=3"}).add_chain<SampleChain>();
  script->is_frozen = true;
  for (const Words& codes : {counting(3), Words{500}, valid_codes(100), counting(1), counting(2)})
    chain.submit(codes);
  ChainStatistics now = chain.statistics();
  EXPECT_EQ(std::tie(now.running, now.waiting, now.done), std::tuple(2U, 3U, 0U));
  std::this_thread::sleep_for(a_moment);
  script->is_frozen = false;
  rec->synchronize();
  now = chain.statistics();
  EXPECT_EQ(std::tie(now.running, now.waiting, now.done, now.failed, now.rerun),
            std::tuple(0U, 0U, 4U, 1U, 1U));
  EXPECT_GE(now.latency.p50, a_moment);
  EXPECT_TRUE(std::ranges::is_sorted(
      std::array{now.latency.p50, now.latency.p90, now.latency.p99, now.latency.max}));
}

TEST_F(Service, TellsStepsAndKernelsOfOneNameApart) {
  start_with(settings_of(deferred_variant())
                 .load_text("[launch.items_per_group]\nsifting_kernels/mix_in = "
                            "1\n[launch.group_size]\nmix_in = 32\n",
                            "own.ini"));
  auto& first = rec->add_chain<SiftingChain>();
  auto& second = rec->add_chain<SiftingChain>();
  rec->load(mixing::module());
  rec->load(sifting::module());
  for (SiftingChain* chain : {&first, &second, &second})
    chain->submit_readout(readout(5)).get(patience);
  const auto values = rec->allocate<u32>("values", 4);
  rec->fork().launch<mixing::mix_in>(4, values, 0, values).synchronize();
  EXPECT_EQ(timer("sifting/sum").calls, 1U);
  EXPECT_EQ(timer("sifting#2/sum").calls, 2U);
  EXPECT_EQ(timer("sifting_kernels/mix_in").calls, 3U);
  EXPECT_EQ(timer("mixing_kernels/mix_in").calls, 1U);
  EXPECT_EQ(timer("calibrate").kind, TimerKind::kernel);
  EXPECT_TRUE(
      mentions(log(), {"launch.group_size.mix_in names several kernels", "mixing_kernels/mix_in"}));
  EXPECT_FALSE(mentions(log(), {"items_per_group"}));

  detail::LoadedKernels& loaded = detail::device_set_of(*rec)->first()->kernels();
  EXPECT_EQ(loaded.of(sifting::module())[sifting::mix_in::index].wanted.items_per_group, 1U);
  EXPECT_EQ(loaded.of(mixing::module())[mixing::mix_in::index].wanted.items_per_group, 0U);
}

TEST_F(Service, FallsBackWithAChainThatComesAfterTheFailure) {
  for (const std::string policy : {"fallback", "skip", "fail"}) {
    const auto values = start({"on_failure=" + policy}).allocate<u32>("values", 1);
    script->failing_call = script->calls.load();
    EXPECT_ERROR(rec->fork().zero(values).synchronize(), device);
    const auto run = [&] { return signals(rec->add_chain<SampleChain>().submit(counting(3))); };
    if (policy == "fallback") {
      EXPECT_EQ(run(), Words({0, 1, 4}));
    } else {
      EXPECT_TRUE(fails(run, policy == "skip" ? ErrorKind::skipped : ErrorKind::device,
                        {"a scripted failure"}));
    }
  }
}

TEST_F(Service, CopiesNoInputWhileTheChainIsFull) {
  auto& chain = start({"backlog=0"}).add_chain<SampleChain>();
  script->is_frozen = true;
  const auto first = chain.submit(counting(3));
  Words codes(3, 99);
  auto second = std::async(std::launch::async, [&] { return chain.submit(codes); });
  EXPECT_EQ(second.wait_for(3 * a_moment), std::future_status::timeout);
  std::ranges::fill(codes, 2);  // Only a copy that is made too early still has the old values.
  script->is_frozen = false;
  EXPECT_EQ(signals(second.get()), Words(3, 4));
}

TEST_F(Service, LetsASecondFinalizeWaitToo) {
  auto& chain = start().add_chain<SampleChain>();
  script->is_frozen = true;
  const auto event = chain.submit(counting(3));
  const auto finalize = [&] { return rec->finalize(), event.is_ready(); };
  event.event().on_end([&](const Event&) { EXPECT_TRUE(finalize()); });
  std::array calls{std::async(std::launch::async, finalize),
                   std::async(std::launch::async, finalize)};
  for (auto& call : calls) EXPECT_EQ(call.wait_for(3 * a_moment), std::future_status::timeout);
  script->is_frozen = false;
  for (auto& call : calls) EXPECT_TRUE(call.get());
}

}  // namespace
}  // namespace gpureco::test
