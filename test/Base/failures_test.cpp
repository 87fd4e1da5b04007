// Stuck and failed devices, what becomes of their events, and a start that fails halfway.
#include <future>

#include "test/Base/sample_chain.hpp"

namespace gpureco::test {
namespace {

/// Long enough that a busy machine is not taken for a stuck device.
constexpr auto timeout = 500ms;
const std::string short_timeout = "timeout_ms=" + std::to_string(timeout.count());

using Faults = OnAnyBackend;
ON_EVERY_BACKEND_AND_A_USERS(Faults);

/// Three events that are on their way when the first one meets the fault.
std::vector<Future<Results>> three_events(SampleChain& chain) {
  chain.set(chain.gain, 2);
  return {chain.submit(counting(3)), chain.submit(counting(4)), chain.submit(counting(5))};
}

void expect_results_of_the_cpu(const std::vector<Future<Results>>& events) {
  for (u32 size = 3; const auto& event : events) {
    EXPECT_EQ(signals(event), squares(counting(size++), 2));
    EXPECT_EQ(event.get().backend(), "cpu");
  }
}

TEST_P(Faults, OfTheDeviceFailAllItsWork) {
  auto& chain = start({"inject_fault=device-error"}).add_chain<SampleChain>();
  const auto values = rec->allocate<u32>("values", 1);
  const UserEvent unset = rec->user_event();
  const Event held = rec->fork().after(unset.event()).zero(values).join();
  for (const auto& event : three_events(chain)) {
    EXPECT_ERROR(signals(event), device, rec->device().name, "a fill on stream");
  }
  EXPECT_ERROR(held.wait(patience), device);
  EXPECT_ERROR(rec->fork().zero(values).synchronize(), device);
  EXPECT_ERROR(rec->synchronize(), device);
  EXPECT_ERROR(rec->allocate<u32>("more", 1), device);
  EXPECT_EQ(rec->failure().value().kind(), ErrorKind::device);
  EXPECT_TRUE(mentions(log(), {"error: the device"}));
}

TEST_P(Faults, OfTheDeviceSkipItsEvents) {
  auto& chain = start({"inject_fault=device-error", "on_failure=skip"}).add_chain<SampleChain>();
  for (const auto& event : three_events(chain)) EXPECT_ERROR(signals(event), skipped, "a fill");
  EXPECT_ERROR(signals(chain.submit(counting(3))), skipped);
  EXPECT_TRUE(rec->synchronize());
}

TEST_P(Faults, OfTheDeviceFallBackToTheCpu) {
  auto& chain =
      start({"inject_fault=device-error", "on_failure=fallback"}).add_chain<SampleChain>();
  const auto events = three_events(chain);
  if (on_cpu_backend()) {
    EXPECT_ERROR(signals(events[2]), device);
    return;
  }
  expect_results_of_the_cpu(events);
  expect_results_of_the_cpu(three_events(chain));
  EXPECT_TRUE(mentions(log(), {"warning: the events go on with the backend cpu"}));
}

TEST_P(Faults, OfSizeAreCured) {
  auto& chain = start({"inject_fault=overflow"}).add_chain<SampleChain>();
  const auto events = three_events(chain);
  EXPECT_EQ(signals(events[0]), Words({0, 2, 8}));
  EXPECT_EQ(events[0].get().reruns(), 1U);
  EXPECT_EQ(events[1].get().reruns(), 0U);
}

TEST_P(Faults, OfAnEndlessKernelAreNamedAndLeftBehind) {
  const auto body = [&] {
    start({"inject_fault=hang", "on_failure=fallback", short_timeout});
    const auto began = Clock::now();
    const auto events = three_events(rec->add_chain<SampleChain>());
    if (on_cpu_backend()) {
      EXPECT_ERROR(signals(events[2]), stuck, "kernel spin_for_ever on stream 0", "500 ms");
    } else {
      expect_results_of_the_cpu(events);
    }
    EXPECT_GE(Clock::now() - began, timeout);
    EXPECT_TRUE(mentions(log(), {"is stuck", "kernel spin_for_ever on stream 0"}));
    rec.reset();
  };
  EXPECT_PASSES_IN_CHILD(body);
}

using Watchdog = OnScriptedDevice;

TEST_F(Watchdog, NamesTheKernelAndKeepsWhatTheDeviceMightWrite) {
  const auto values = start({short_timeout}).allocate<u32>("values", 4);
  const Stream idle = rec->fork();
  Stream stream = rec->fork();
  std::weak_ptr<const void> target;
  script->is_frozen = true;
  {
    const HostBuffer<u32> host(Words(4));
    target = host.owner();
    stream.launch<mixing::mix_in>(4, values, 0, values).read(values, host);
  }
  EXPECT_ERROR(stream.synchronize(), stuck, "Paper GPU", "kernel mix_in on stream 1", "timeout_ms");
  const std::size_t calls = script->calls;
  EXPECT_ERROR(rec->fork().zero(values).synchronize(), stuck);
  rec.reset();
  EXPECT_EQ(script->calls, calls);
  EXPECT_FALSE(target.expired());
}

TEST_F(Watchdog, FallsBackFromADriverCallThatBlocks) {
  auto& chain =
      start({short_timeout, "on_failure=fallback", "in_flight=2"}).add_chain<SampleChain>();
  script->is_blocked = true;
  const auto events = three_events(chain);
  expect_results_of_the_cpu(events);
  rec.reset();
  script->is_blocked = false;  // The lost threads come back, and must change nothing.
  std::this_thread::sleep_for(a_moment);
  expect_results_of_the_cpu(events);
}

TEST_F(Watchdog, FallsBackFromAPinnedAllocationThatBlocks) {
  auto& chain = start({short_timeout, "on_failure=fallback"}).add_chain<SampleChain>();
  script->is_pinning = true;
  EXPECT_EQ(signals(chain.submit(HostBuffer<u32>(counting(3)))), Words({0, 1, 4}));
  EXPECT_TRUE(mentions(log(), {"is stuck", "in an allocation of pinned memory."}));
  rec.reset();
  script->is_pinning = false;
}

TEST_F(Watchdog, EndsAChainWhoseFirstEventBlocksInABuild) {
  auto& chain = start({"on_failure=skip"}).add_chain<ChainOf<u32>>("chain", "input");
  chain.add<Improvised>("unloaded", [](Plan& plan) {
    return [x = plan.scratch<u32>("x", 1)](Step& step) { step.launch<mixing::mix_in>(1, x, 0, x); };
  });
  const auto values = rec->allocate<u32>("values", 1);
  script->is_building = true;
  const auto event = chain.submit(Words());
  ASSERT_TRUE(eventually([&] { return script->builds == 1; }));
  script->failing_call = script->calls.load();
  EXPECT_ERROR(rec->fork().zero(values).synchronize(), device);
  EXPECT_ERROR(event.get(patience), skipped);
  rec.reset();
  script->is_building = false;
}

TEST_F(Watchdog, FindsABlockedLaunchAmongWorkThatAdvances) {
  auto& chain = start({short_timeout}).add_chain<SampleChain>();
  const auto values = rec->allocate<u32>("values", 1);
  script->is_blocked = true;
  const auto event = chain.submit(counting(3));
  const auto keep_busy = [&] { return !rec->fork().zero(values).synchronize(); };
  EXPECT_ERROR(eventually(keep_busy), stuck, "on stream");
  EXPECT_ERROR(event.get(patience), stuck);
  rec.reset();
  script->is_blocked = false;
}

TEST_F(Watchdog, EndsADestructorsWait) {
  const auto values = start({short_timeout}).allocate<u32>("values", 4);
  auto& chain = rec->add_chain<SampleChain>();
  script->is_frozen = true;
  const Event filled = rec->fork().zero(values).join();
  const auto event = chain.submit(counting(3));
  rec.reset();
  EXPECT_ERROR(filled.wait(0s), stuck);
  EXPECT_ERROR(event.get(0s), stuck);
}

TEST_F(Watchdog, CountsNeitherUserEventsNorBuildsNorLongWorkThatAdvances) {
  const auto values = start({short_timeout}).allocate<u32>("values", 1);
  UserEvent gate = rec->user_event();
  const Event gated = rec->fork().after(gate.event()).zero(values).join();
  EXPECT_FALSE(gated.wait(1.5 * timeout));

  script->is_building = true;
  auto build = std::async(std::launch::async, [&] { rec->load(mixing::module()); });
  EXPECT_TRUE(eventually([&] { return script->builds == 1; }));
  script->is_frozen = true;
  gate.complete();
  EXPECT_FALSE(gated.wait(1.5 * timeout));
  script->is_frozen = script->is_building = false;
  EXPECT_TRUE(gated.wait(patience));

  Stream busy = rec->fork();
  for (const auto end = Clock::now() + 1.5 * timeout; Clock::now() < end;) {
    busy.zero(values);
    std::this_thread::sleep_for(50us);
  }
  EXPECT_TRUE(busy.synchronize(patience));
}

TEST_F(Watchdog, IsOnByDefaultAndOffAtZero) {
  EXPECT_TRUE(mentions(Settings().to_ini(std::array{base_settings()}), {"timeout_ms = 60000"}));
  const auto values = start({"timeout_ms=0"}).allocate<u32>("values", 1);
  script->is_frozen = true;
  const Event filled = rec->fork().zero(values).join();
  EXPECT_FALSE(filled.wait(5 * a_moment));
  script->is_frozen = false;
  EXPECT_TRUE(filled.wait(patience));
}

using FailedDevice = OnScriptedDevice;

TEST_F(FailedDevice, ThatCannotBeOpenedIsPassedOverOnlyByAuto) {
  script->gpus = {"Big", "Small"};
  script->busy_gpus = 1;
  const std::string why = "the GPU Big is unusable: it cannot be opened: it is busy";
  EXPECT_TRUE(mentions(start({"backend=auto"}).device_choice(), {"deferred on Small", why}));
  EXPECT_TRUE(mentions(log(), {"warning: passing over Big", "it is busy"}));
  EXPECT_ERROR(start({"backend=deferred"}), device, "it is busy");
  EXPECT_ERROR(start({"backend=auto", "device=big"}), device, "it is busy");

  script->busy_gpus = 2;
  EXPECT_TRUE(mentions(start({"backend=auto"}).device_choice(), {"backend cpu", why, "Small"}));
  EXPECT_EQ(signals(rec->add_chain<SampleChain>().submit(counting(3))), Words({0, 1, 4}));
  EXPECT_ERROR(start({"backend=auto", "gpu_only=on"}), no_device, "(Small): it cannot be opened");
  EXPECT_EQ(script->objects, 0);
}

TEST_F(FailedDevice, NamesTheCommandThatFailed) {
  for (const char* sync : {"debug.sync=off", "debug.sync=on"}) {
    auto& chain = start({sync}).add_chain<SampleChain>();
    script->fails_launches = true;
    EXPECT_ERROR(signals(chain.submit(counting(3))), device, "kernel look_up on stream 0",
                 "a scripted failure");
  }
}

TEST_F(FailedDevice, MeetsEachOfItsUsersWithTheirOwnPolicy) {
  auto& failing = start().add_chain<SampleChain>();
  Reconstruction other(Settings().set("on_failure", "fallback"), *rec);
  auto& surviving = other.add_chain<SampleChain>();
  script->fails_launches = true;
  EXPECT_ERROR(signals(failing.submit(counting(3))), device);
  expect_results_of_the_cpu(three_events(surviving));
}

TEST_F(FailedDevice, IsLoggedByEachOfItsUsers) {
  const Settings unproven = Settings().set("proof", "off");
  auto first = std::make_unique<Reconstruction>(unproven, LogSink(), backends);
  std::string heard;
  {
    Reconstruction second(Settings(unproven).set("timeout_ms", "5").set("memory.limit", "0"),
                          *first, [&](LogLevel, std::string_view text) { heard += text; });
    first.reset();
    script->fails_launches = true;
    EXPECT_ERROR(signals(second.add_chain<SampleChain>().submit(counting(3))), device);
  }
  EXPECT_TRUE(mentions(heard, {"timeout_ms = 5 is ignored", "a scripted failure"}));
  EXPECT_FALSE(mentions(heard, {"memory.limit"}));
  EXPECT_ERROR(Reconstruction(Settings().set("gpu_only", "on"), start({"backend=cpu"})), no_device,
               "gpu_only");
}

TEST_F(FailedDevice, EndsItsEventsThoughTheSinkTriesToFinalize) {
  const auto sink = [&](LogLevel level, std::string_view) {
    if (level == LogLevel::error) {
      EXPECT_ERROR(rec->finalize(), usage, "a log sink");
    }
  };
  rec = std::make_unique<Reconstruction>(Settings().set("proof", "off"), sink, backends);
  script->fails_launches = true;
  EXPECT_ERROR(signals(rec->add_chain<SampleChain>().submit(counting(3))), device);
}

TEST_F(FailedDevice, LeaksNothingWhicheverCallFails) {
  const auto whole_life = [&](const std::string& policy) {
    auto& chain = start({"memory.initial=0", "on_failure=" + policy}).add_chain<SampleChain>();
    const Words codes = valid_codes(200);
    EXPECT_EQ(signals(chain.submit(codes)), squares(codes));
  };
  whole_life("fail");
  rec.reset();
  const std::size_t all_calls = script->calls;
  ASSERT_GT(all_calls, 50U);
  std::size_t survived = 0;
  for (std::size_t call = 0; call < all_calls; ++call) {
    for (const std::string policy : {"fail", "fallback"}) {
      script->calls = 0;
      script->failing_call = call;
      try {
        whole_life(policy);
        EXPECT_EQ(policy, "fallback") << "call " << call;
        ++survived;
      } catch (const Error& error) {
        EXPECT_TRUE(mentions(error.what(), {"a scripted failure"})) << "call " << call;
      }
      rec.reset();
      ASSERT_EQ(script->objects, 0) << "call " << call << ", " << policy;
    }
  }
  EXPECT_GT(survived, all_calls / 3);
}

TEST_F(FailedDevice, LosesNoEventWheneverItFailsAmongManyThreads) {
  const auto submit_events = [](SampleChain& chain) {
    for (u32 size = 10; size < 20'000; size *= 3) {
      const std::array events{chain.submit(valid_codes(size)), chain.submit(Words{500})};
      EXPECT_TRUE(signals(events[0]) == squares(valid_codes(size)));
      EXPECT_ERROR(signals(events[1]), kernel, "is 500");
    }
  };
  const auto use_streams = [&] {
    try {
      for (u32 size = 10; size < 200'000; size *= 3) {
        const auto values = rec->make_slot("own").allocate<u32>("values", size);
        Stream reader = rec->fork();
        reader.after(rec->fork().fill(values, size).join());
        EXPECT_TRUE(contents(reader, values) == Words(size, size));
      }
    } catch (const Error& error) {
      EXPECT_TRUE(mentions(error.what(), {"a scripted failure"}));
    }
  };
  for (std::size_t call = 0; call < 400; call += 17) {
    start({"on_failure=fallback", "in_flight=2", "backlog=0", "memory.initial=0"});
    {
      Reconstruction other(rec->settings(), *rec);
      SampleChain& shared = rec->add_chain<SampleChain>();
      SampleChain& apart = other.add_chain<SampleChain>();
      script->failing_call = script->calls + call;
      const std::jthread threads[] = {std::jthread(submit_events, std::ref(shared)),
                                      std::jthread(submit_events, std::ref(shared)),
                                      std::jthread(submit_events, std::ref(apart)),
                                      std::jthread(use_streams)};
    }
    EXPECT_TRUE(rec->failure()) << call;
    rec.reset();
    ASSERT_EQ(script->objects, 0) << call;
  }
}

}  // namespace
}  // namespace gpureco::test
