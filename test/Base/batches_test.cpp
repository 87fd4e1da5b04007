// Named inputs, batches, decisions on a device's values, and accumulators.
#include <random>

#include "Base/detail/chain/concurrency.hpp"
#include "test/Base/sifting_chain.hpp"

namespace gpureco::test {
namespace {

using Batches = Sifting;
ON_EVERY_BACKEND_AND_A_USERS(Batches);

const Readout unknown_channel{{1, 10}, {1, 1}, {}};
const Readout never_odd{{7}, {65535}, {}};
const Readout all_rejected{{0, 1}, {8, 12}, {5}};

TEST_P(Batches, LaunchEachKernelOnceForAllTheirEvents) {
  SiftingChain& chain = start_batches(4);
  const std::array events{readout(5), readout(1), readout(17), readout(9)};
  for (std::size_t i = 0; const auto& future : submit_all(chain, events)) {
    expect_sifted(future.get(patience), events[i++]);
    EXPECT_EQ(future.get().batch_size(), 4U);
  }
  EXPECT_EQ(timer("keep_above").calls, 1U);
  EXPECT_EQ(chain.max_pending(), 8U);
}

TEST_P(Batches, WaitForAnnouncedEventsAndNoOthers) {
  SiftingChain& chain = start_chain({"batch=8"});
  const Readout event = readout(5);
  const auto first = chain.submit_readout(event, {.more_follow = true});
  std::this_thread::sleep_for(20ms);
  const auto second = chain.submit_readout(event);
  EXPECT_EQ(first.get(patience).batch_size(), 2U);
  expect_sifted(second.get(patience), event);
  EXPECT_EQ(chain.submit_readout(event, {.more_follow = true}).get(patience).batch_size(), 1U);
}

TEST(Concurrency, FillsAGpuUnlessItIsGiven) {
  using detail::concurrency_for;
  EXPECT_EQ(concurrency_for({}, DeviceKind::cpu), Concurrency());
  EXPECT_EQ(concurrency_for({}, DeviceKind::gpu), (Concurrency{3, 64, 1 << 20}));
  EXPECT_EQ(concurrency_for(Settings().set("streams", "2").set("batch", "1"), DeviceKind::gpu),
            (Concurrency{2, 1}));
  EXPECT_EQ(concurrency_for(Settings().set("in_flight", "1"), DeviceKind::gpu).in_flight, 1U);
}

TEST_P(Batches, GiveAnEventTheSameWhateverTravelsWithIt) {
  std::mt19937 random(10);
  std::vector<Readout> events;
  while (events.size() < 40)
    events.push_back(random() % 5 == 0 ? all_rejected : readout(random() % 60));
  for (const Texts& more :
       {Texts{}, Texts{"batch=3", "in_flight=2", "debug.poison=on", "debug.guards=on"},
        Texts{"batch=16", "batch_wait_ms=2", "memory.initial=0", "inject_fault=overflow"}}) {
    SiftingChain& chain = start_chain(more);
    for (std::size_t i = 0; const auto& future : submit_all(chain, events))
      expect_sifted(future.get(patience), events[i++]);
    EXPECT_EQ(chain.totals(chain.occupancy).sums, occupancy_of(events));
    EXPECT_EQ(chain.totals(chain.occupancy).events, events.size());
  }
}

TEST_P(Batches, FailABadEventAloneAndDoNotCountIt) {
  SiftingChain& chain = start_batches(6);
  const std::array good{readout(70), all_rejected, readout(3)};
  const HostBuffer<u32> too_small(Words(1));
  const Destination to_too_small[] = {{"signals", too_small}};
  const std::array futures{chain.submit_readout(good[0]),
                           chain.submit_readout(unknown_channel),
                           chain.submit_readout(good[1]),
                           chain.submit_readout(never_odd),
                           chain.submit_readout(readout(2), {.destinations = to_too_small}),
                           chain.submit_readout(good[2])};
  expect_sifted(futures[0].get(patience), good[0]);
  EXPECT_ERROR(futures[1].get(patience), kernel, "there is no channel 10");
  expect_sifted(futures[2].get(patience), good[1]);
  EXPECT_ERROR(futures[3].get(patience), kernel, "the step halve did not converge in 12 rounds");
  EXPECT_ERROR(futures[4].get(patience), out_of_memory, "the destination of signals");
  expect_sifted(futures[5].get(patience), good[2]);
  EXPECT_EQ(chain.totals(chain.occupancy).sums, occupancy_of(good));

  const ChainStatistics counts = chain.statistics();
  EXPECT_EQ(std::tie(counts.done, counts.failed, counts.rejected, counts.rerun),
            std::tuple(3U, 3U, 1U, 1U));
}

TEST_P(Batches, GoOnOnTheFallbackAndCountOnce) {
  SiftingChain& chain =
      start_batches(3, {"inject_fault=device-error", "on_failure=fallback", "in_flight=2"});
  const Words gains = counting(10, 3);
  chain.set(chain.gains, gains);
  const std::array events{readout(5), all_rejected, readout(90),
                          readout(2), readout(8),   readout(1)};
  const auto futures = submit_all(chain, events);
  if (on_cpu_backend()) {
    EXPECT_ERROR(futures[0].get(patience), device);
    return;
  }
  for (std::size_t i = 0; i < events.size(); ++i)
    expect_sifted(futures[i].get(patience), events[i], gains);
  EXPECT_EQ(chain.totals(chain.occupancy).sums, occupancy_of(events));
  // The second batch may have ended before the first met the fault.
  EXPECT_EQ(chain.statistics().on_fallback, futures.back().get().backend() == "cpu" ? 6U : 3U);
}

TEST_P(Batches, EndWhereTheConfigurationChanges) {
  SiftingChain& chain = start_batches(8);
  const Readout event = readout(6);
  const Words gains = counting(10, 5);
  const auto before = submit_all(chain, std::array{event, event});
  chain.set(chain.gains, gains);
  const auto after = chain.submit_readout(event);
  expect_sifted(before[1].get(patience), event);
  EXPECT_EQ(before[1].get().batch_size(), 2U);
  const auto compared = chain.submit_readout(event, {.keep_steps = true});
  expect_sifted(after.get(patience), event, gains);
  expect_sifted(compared.get(patience), event, gains);
  const auto last = chain.submit_readout(event);
  rec->finalize();  // It does not wait for the batch to fill.
  EXPECT_EQ(last.get(0s).batch_size(), 1U);
}

TEST_P(Batches, ThatDoNotFitTheMemoryRunTheirEventsAlone) {
  SiftingChain& chain = start_batches(8, {"memory.initial=0", "memory.limit=256K"});
  const std::vector events(8, readout(5000));
  for (const auto& future : submit_all(chain, events)) {
    expect_sifted(future.get(patience), events[0]);
    EXPECT_EQ(future.get().batch_size(), 1U);
  }
}

TEST_P(Batches, RejectedEventsSkipTheLaterSteps) {
  SiftingChain& chain = start_chain();
  const auto run = [&] {
    return chain.submit_readout(all_rejected, {.keep_steps = true}).get(patience);
  };
  const Results rejected = run();
  EXPECT_EQ(rejected.rejected_by(), "trigger");
  EXPECT_EQ(timer("sum").calls, 0U);
  EXPECT_EQ(timer("halve_even").calls, 6U);  // From 32 to 1, and a round that changes nothing.
  EXPECT_FALSE(first_difference(rejected, run()));
  chain.switch_step("trigger", false);
  EXPECT_FALSE(run().is_rejected());
  EXPECT_EQ(first_difference(run(), rejected).value().step, "trigger");
}

TEST_P(Batches, LoseNoCountWhileTotalsAreTaken) {
  SiftingChain& chain = start_chain({"batch=4", "in_flight=2"});
  const std::vector events(50, readout(12));
  std::jthread source([&] { submit_all(chain, events); });
  Totals<u32> all{std::vector<u64>(4)};
  EXPECT_TRUE(eventually([&] {
    const Totals<u32> part = chain.take_totals(chain.occupancy);
    EXPECT_EQ(part.sums, occupancy_of(std::span(events).first(part.events)));
    return (all.events += part.events) >= events.size();
  }));
  EXPECT_EQ(all.events, events.size());
}

using BatchPlans = OnScriptedDevice;

TEST_F(BatchPlans, CountEachEventOnceWhicheverCallFails) {
  const std::array events{readout(70), all_rejected, readout(3), readout(9)};
  for (std::size_t call = 0, fallbacks = 0; call == 11 * fallbacks; call += 11) {
    auto& chain =
        start({"batch=2", "batch_wait_ms=1", "on_failure=fallback"}).add_chain<SiftingChain>();
    script->failing_call = script->calls + call;
    const auto futures =
        std::array{chain.submit_readout(events[0]), chain.submit_readout(events[1]),
                   chain.submit_readout(events[2]), chain.submit_readout(events[3])};
    for (std::size_t i = 0; i < events.size(); ++i)
      expect_sifted(futures[i].get(patience), events[i]);
    ASSERT_EQ(chain.totals(chain.occupancy).sums, occupancy_of(events)) << call;
    fallbacks += rec->failure() ? 1 : 0;
    ASSERT_TRUE(rec->failure() || call > 100);
    script->failing_call = ~std::size_t{0};
  }
}

TEST_F(BatchPlans, RefuseInputsThatDoNotMatch) {
  auto& chain = start().add_chain<SiftingChain>();
  const Words two(2);
  const std::vector<u16> one(1);
  EXPECT_ERROR(chain.submit({{"channels", two}, {"charges", one}, {"tags", two}}), input,
               "charges has 1 elements", "as long as channels, which has 2");
  EXPECT_ERROR(chain.submit({{"channels", two}, {"tags", two}}), usage, "charges once", "0 times");
  EXPECT_ERROR(chain.submit({{"channels", two}, {"channels", two}}), usage, "2 times");
  EXPECT_ERROR(chain.submit({{"chanels", two}}), usage, "it has channels, charges, tags");
  EXPECT_ERROR(chain.submit({{"channels", one}}), usage, "another type");
}

TEST_F(BatchPlans, NeedEveryStepsConsent) {
  auto& chain = start({"batch=4"}).add_chain<SiftingChain>();
  add_action(chain, [](Step& step) { step.reject("on principle"); });
  EXPECT_EQ(chain.max_pending(), 3U);
  EXPECT_EQ(chain.submit_readout(readout(5)).get(patience).rejection(), "on principle");
  EXPECT_TRUE(mentions(log(), {"warning: batch is 4", "allow no batches: action"}));
}

TEST_F(BatchPlans, RefuseWhatWouldMixEventsUp) {
  const auto run = [&](const std::function<Improvised::Enqueue(Plan&)>& declare) {
    auto& chain = start().add_chain<SiftingChain>();
    chain.add<Improvised>("last", [&](Plan& plan) { return plan.allow_batches(), declare(plan); });
    return chain.submit_readout(readout(5)).get(patience);
  };
  const auto nothing = [](Step&) {};
  EXPECT_ERROR(run([&](Plan& plan) { return plan.download(plan.output<u32>("bins", 9)), nothing; }),
               usage, "which elements of bins are whose");
  EXPECT_ERROR(run([&](Plan& plan) { return plan.input<u32>("occupancy"), nothing; }), usage,
               "is an accumulator");
  EXPECT_ERROR(run([](Plan&) { return [](Step& step) { step.reject("all"); }; }), usage,
               "which event");
  EXPECT_ERROR(run([](Plan&) { return [](Step& step) { step.reject(1, "next"); }; }), usage,
               "event 1 of a batch of 1");
  const auto disorder = [](Plan& plan) {
    return
        [starts = plan.update<u32>("kept_starts")](Step& step) { step.fill(starts.sub(0, 1), 60); };
  };
  EXPECT_ERROR(run(disorder), kernel, "ranges of the buffer kept are out of order");
}

TEST_F(BatchPlans, SumSignedAndWideAccumulatorsPast32Bits) {
  auto& chain = start().add_chain<ChainOf<u32>>("sums", "input");
  Accumulator<int> debts;
  Accumulator<u64> wide;
  chain.add<Improvised>("add", [&](Plan& plan) {
    debts = plan.accumulator<int>("debts", 1);
    wide = plan.accumulator<u64>("wide", 1);
    return [&](Step& step) { step.fill(debts, -2'000'000'000).fill(wide, u64{1} << 40); };
  });
  for (int i = 0; i < 3; ++i) chain.submit(Words()).get(patience);
  EXPECT_EQ(chain.totals(debts).sums.at(0), -6'000'000'000);
  EXPECT_EQ(chain.totals(wide).sums.at(0), u64{3} << 40);
}

}  // namespace
}  // namespace gpureco::test
