// Several devices in one Reconstruction, devices that are passed over, and those that come back.
#include <future>
#include <set>

#include "test/Base/sifting_chain.hpp"

namespace gpureco::test {
namespace {

class Devices : public OnScriptedDevice {
 protected:
  Devices() {
    script->gpus = {"Big", "Middle", "Small"};
    for (int i = 0; i < 3; ++i) script->of_gpus.push_back(std::make_shared<deferred::Script>());
  }
  deferred::Script& gpu(std::size_t id) { return *script->of_gpus[id]; }

  SampleChain& chain_with(Texts more) {
    more.insert(more.begin(), "proof=auto");
    auto& chain = start(more).add_chain<SampleChain>();
    chain.prove_with({{"codes", valid_codes(20)}});
    return chain;
  }
  /// As "deferred 0", after checking its results.
  static std::string device_of(const Future<Results>& event) {
    EXPECT_EQ(signals(event), squares(counting(9)));
    return event.get().backend() + (event.get().backend() == "cpu" ? "" : event.get().device_id());
  }
  static std::string next_device(SampleChain& chain) {
    return device_of(chain.submit(counting(9)));
  }

  /// The devices are held up until all events are submitted, so that each free one gets some.
  template <class Submit>
  std::vector<Future<Results>> at_once(std::size_t count, Submit submit) {
    std::vector<Future<Results>> events;
    for (const auto& its : script->of_gpus) its->is_blocked = true;
    while (events.size() < count) events.push_back(submit());
    for (const auto& its : script->of_gpus) its->is_blocked = false;
    return events;
  }
  /// Sorted, and with a blank after each.
  std::string devices_for(std::size_t count, SampleChain& chain) {
    std::multiset<std::string> used;
    for (const auto& event : at_once(count, [&] { return chain.submit(counting(9)); }))
      used.insert(device_of(event));
    std::string text;
    for (const std::string& device : used) text += device + " ";
    return text;
  }
};

TEST_F(Devices, ShareTheEventsByWhoIsFree) {
  auto& chain = chain_with({"device=all", "in_flight=3"});
  EXPECT_EQ(chain.concurrency().in_flight, 9U);
  EXPECT_EQ(devices_for(3, chain), "deferred0 deferred1 deferred2 ");
  EXPECT_FALSE(mentions(log(), {"warning"}));

  auto& listed = chain_with({"device=2,0", "in_flight=1"});
  listed.prove();
  gpu(0).is_frozen = true;
  const auto slow = listed.submit(counting(9));
  for (int i = 0; i < 5; ++i) EXPECT_EQ(next_device(listed), "deferred2");
  gpu(0).is_frozen = false;
  EXPECT_EQ(device_of(slow), "deferred0");
  EXPECT_EQ(rec->devices().size(), 2U);
}

TEST_F(Devices, LeaveStreamsAndBuffersOnTheFirst) {
  const auto values = start({"device=all"}).allocate<u32>("values", 2);
  const std::size_t calls = gpu(1).calls + gpu(2).calls;
  EXPECT_EQ(contents(rec->fork().fill(values, 7), values), Words({7, 7}));
  EXPECT_EQ(gpu(1).calls + gpu(2).calls, calls);
  EXPECT_EQ(rec->device().name, "Big");

  Reconstruction other(Settings().set("proof", "off"), *rec);
  EXPECT_EQ(devices_for(3, other.add_chain<SampleChain>()), "deferred0 deferred1 deferred2 ");
}

TEST_F(Devices, TakeOverFromOneThatFailsAndOnlyThenFollowOnFailure) {
  for (const std::string policy : {"fail", "skip", "fallback"}) {
    for (std::size_t id = 0; id < 3; ++id) gpu(id).fails_launches = false;
    auto& chain = chain_with({"device=all", "in_flight=1", "on_failure=" + policy});
    chain.prove();
    gpu(0).fails_launches = gpu(2).fails_launches = true;
    EXPECT_EQ(devices_for(3, chain), "deferred1 deferred1 deferred1 ");
    EXPECT_TRUE(rec->synchronize());
    EXPECT_TRUE(rec->devices()[0].failure && !rec->devices()[1].failure);
    EXPECT_EQ(chain.statistics().on_fallback, 0U);

    gpu(1).fails_launches = true;
    if (policy == "fallback") {
      EXPECT_EQ(next_device(chain), "cpu");
      EXPECT_TRUE(rec->devices().back().is_stand_in);
    } else if (policy == "skip") {
      EXPECT_ERROR(signals(chain.submit(counting(9))), skipped, "a scripted failure");
    } else {
      EXPECT_ERROR(signals(chain.submit(counting(9))), device, "a scripted failure");
      EXPECT_ERROR(rec->synchronize(), device);
    }
    rec.reset();
    EXPECT_EQ(gpu(0).objects + gpu(1).objects + gpu(2).objects, 0);
  }
}

TEST_F(Devices, ShareConditionsAndSumsWhicheverCallFails) {
  const auto gains_of = [](std::size_t version) { return counting(10 + version, version + 1); };
  std::vector<Readout> readouts;
  for (u32 i = 0; i < 12; ++i) readouts.push_back(readout(i * i));
  for (std::size_t call = 0; call < 150; call += 13) {
    auto& chain = start({"device=all", "batch=2", "in_flight=2"}).add_chain<SiftingChain>();
    gpu(0).failing_call = gpu(0).calls + call;
    gpu(1).failing_call = gpu(1).calls + 150 - call;
    std::vector<Future<Results>> events;
    for (std::size_t i = 0; i < readouts.size(); ++i) {
      if (i % 3 == 0) chain.set(chain.gains, gains_of(i / 3));
      events.push_back(chain.submit_readout(readouts[i]));
    }
    for (std::size_t i = 0; i < events.size(); ++i)
      expect_sifted(events[i].get(patience), readouts[i], gains_of(i / 3));
    EXPECT_EQ(chain.totals(chain.occupancy).sums, occupancy_of(readouts)) << call;
    gpu(0).failing_call = gpu(1).failing_call = deferred::Script::never;
  }
}

TEST_F(Devices, AreEachProvenAndPassedOverUnlessNamed) {
  gpu(1).spoils_reads = true;
  EXPECT_EQ(devices_for(2, chain_with({"device=all"})), "deferred0 deferred2 ");
  EXPECT_TRUE(mentions(log(), {"passing over Middle", "failed its proof"}));
  EXPECT_ERROR(start({"device=0,1", "proof=required"}), device, "Middle failed its proof");

  gpu(1).spoils_reads = false;
  auto& chain = chain_with({"device=all"});
  gpu(0).spoils_reads = true;  // After its self-test.
  gpu(2).fails_launches = true;
  chain.prove();
  EXPECT_EQ(devices_for(2, chain), "deferred1 deferred1 ");
}

TEST_F(Devices, ThatFailAChainsProofGiveWayToTheNextWithAuto) {
  auto& chain = chain_with({"backend=auto"});
  gpu(0).spoils_reads = true;
  gpu(1).fails_launches = true;
  EXPECT_EQ(next_device(chain), "deferred2");
  gpu(2).fails_launches = true;  // This one is proven, so on_failure holds.
  EXPECT_ERROR(signals(chain.submit(counting(9))), device, "Small");

  gpu(0).spoils_reads = false;
  auto& on_gpus = chain_with({"backend=auto", "gpu_only=on"});
  gpu(0).spoils_reads = true;
  EXPECT_ERROR(signals(on_gpus.submit(counting(9))), device, "Big failed its proof");
}

TEST_F(Devices, ThatCannotBuildAChainArePassedOverByThatChainAlone) {
  const auto values = start({"backend=auto"}).allocate<u32>("values", 1);
  gpu(0).fails_builds = true;
  EXPECT_EQ(next_device(rec->add_chain<SampleChain>()), "deferred1");
  EXPECT_TRUE(mentions(log(), {"warning: passing over Big", "a scripted build failure"}));
  EXPECT_EQ(contents(rec->fork().fill(values, 7), values), Words({7}));
  EXPECT_FALSE(rec->failure());

  EXPECT_EQ(devices_for(2, start({"device=all"}).add_chain<SampleChain>()), "deferred1 deferred2 ");
  EXPECT_ERROR(start({"device=0,1"}).add_chain<SampleChain>(), build, "scripted");
  gpu(1).fails_builds = gpu(2).fails_builds = true;
  EXPECT_EQ(next_device(start({"backend=auto"}).add_chain<SampleChain>()), "cpu");
  EXPECT_ERROR(start({"device=all"}).add_chain<SampleChain>(), build, "scripted");
}

TEST_F(Devices, ArePassedOverForAModuleThatNoStepDeclared) {
  auto& chain = start({"backend=auto"}).add_chain<ChainOf<u32>>("chain", "input");
  chain.add<Improvised>("unloaded", [](Plan& plan) {
    return [x = plan.scratch<u32>("x", 1)](Step& step) { step.launch<mixing::mix_in>(1, x, 0, x); };
  });
  gpu(0).fails_builds = true;
  for (const auto& event : at_once(3, [&] { return chain.submit(Words()); }))
    EXPECT_EQ(event.get(patience).device_id(), "1");
}

TEST_F(Devices, ComeBackByACallOnceTheyPassTheirProof) {
  const ScratchFolder cache;
  script->cache_folder = cache.path();
  auto& chain = chain_with({"device=big"});
  auto lost = rec->allocate<u32>("lost", 1);
  EXPECT_EQ(next_device(chain), "deferred0");
  EXPECT_TRUE(rec->reopen());
  gpu(0).fails_launches = true;
  EXPECT_ERROR(signals(chain.submit(counting(9))), device);
  EXPECT_FALSE(rec->reopen());
  gpu(0).fails_launches = false;
  gpu(0).spoils_reads = true;  // Neither its name nor its earlier verdict excuses it.
  EXPECT_FALSE(rec->reopen());
  EXPECT_TRUE(mentions(log(), {"Big cannot be opened again", "failed its proof"}));
  EXPECT_ERROR(signals(chain.submit(counting(9))), device);
  EXPECT_ERROR(rec->fork(), device, "a scripted failure");

  gpu(0).spoils_reads = false;
  EXPECT_TRUE(rec->reopen());
  EXPECT_FALSE(rec->failure());
  const auto event = chain.submit(counting(9));
  const auto values = rec->allocate<u32>("values", 1);
  EXPECT_EQ(contents(rec->fork().after(event.event()).fill(values, 7), values), Words({7}));
  EXPECT_EQ(device_of(event), "deferred0");
  EXPECT_ERROR(rec->fork().zero(lost), usage, "lost");
  EXPECT_EQ(rec->devices().at(0).reopened, 1U);
}

TEST_F(Devices, ComeBackAfterAPauseAndLetGoOfWhatFailed) {
  auto& chain = chain_with({"reopen_after_ms=1", "on_failure=fallback"});
  std::vector<int> objects;
  for (unsigned round = 1; round <= 4; ++round) {
    gpu(0).fails_launches = true;
    EXPECT_EQ(next_device(chain), "cpu");
    gpu(0).fails_launches = false;
    EXPECT_TRUE(eventually([&] { return next_device(chain) == "deferred0"; }));
    EXPECT_EQ(rec->devices().at(0).reopened, round);
    objects.push_back(gpu(0).objects);
  }
  EXPECT_TRUE(eventually([&] { return gpu(0).objects <= objects.front(); }));
}

TEST_F(Devices, DoNotPassAFatalEventRoundForEver) {
  auto& chain = chain_with({"device=0,1", "reopen_after_ms=1"});
  add_action(chain, [&](Step& step) {
    if (step.input_size() != 13) return;
    EXPECT_TRUE(eventually([&] { return !rec->failure(); }));
    for (deferred::Script* its : {&gpu(0), &gpu(1)}) its->failing_call = its->calls.load();
  });
  EXPECT_ERROR(signals(chain.submit(counting(13))), device, "a scripted failure");
}

TEST_F(Devices, ThatAreStuckGetNoFurtherCall) {
  auto& chain = chain_with({"device=0,1", "timeout_ms=500", "reopen_after_ms=1"});
  chain.prove();
  gpu(0).is_frozen = true;
  EXPECT_EQ(next_device(chain), "deferred1");
  EXPECT_FALSE(rec->reopen());
  const std::size_t calls = gpu(0).calls;
  gpu(1).failing_call = gpu(1).calls.load();
  EXPECT_ERROR(signals(chain.submit(counting(9))), stuck, "Big");
  EXPECT_TRUE(eventually([&] { return rec->devices().at(1).reopened == 1; }));
  EXPECT_FALSE(rec->reopen());
  EXPECT_EQ(next_device(chain), "deferred1");
  EXPECT_EQ(rec->devices().at(0).reopened, 0U);
  EXPECT_TRUE(mentions(log(), {"Big may still be at work"}));
  rec.reset();
  EXPECT_EQ(gpu(0).calls, calls);
}

}  // namespace
}  // namespace gpureco::test
