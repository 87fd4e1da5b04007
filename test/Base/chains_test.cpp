// Chains: their plans, events in flight, and Reconstruction objects that share a device.
#include <future>
#include <latch>

#include "test/Base/sample_chain.hpp"

namespace gpureco::test {
namespace {

class Chains : public OnAnyBackend {
 protected:
  SampleChain& start_chain(const Texts& more = {}) { return start(more).add_chain<SampleChain>(); }
  /// No event gets to the device before `go` is counted down.
  SampleChain& start_held_chain(const Texts& more) {
    SampleChain& chain = start_chain(more);
    add_action(chain, [this](Step&) { go.wait(); });
    return chain;
  }
  void TearDown() override { rec.reset(); }

  std::latch go{1};
};
ON_EVERY_BACKEND_AND_A_USERS(Chains);

TEST_P(Chains, GiveTheUsedRangeOfTheirResults) {
  SampleChain& chain = start_chain();
  for (const u32 size : {5U, 0U, 1U, first_room}) {
    EXPECT_EQ(signals(chain.submit(counting(size))), squares(counting(size)));
  }
  const Results results = chain.submit(counting(3)).get(patience);
  EXPECT_EQ(results.backend(), GetParam().backend);
  EXPECT_EQ(results.reruns(), 0U);
  EXPECT_ERROR(results.get<float>("signals"), usage, "another type");
  EXPECT_ERROR(results.get<u32>("squares"), usage, "the results have signals");
  EXPECT_EQ(timer("square").kind, TimerKind::step);
  EXPECT_EQ(timer("square").calls, 5U);
  EXPECT_GE(timer("square").total, timer("look_up").total);
  rec.reset();
  EXPECT_EQ(words_of(results.get<u32>("signals")), Words({0, 1, 4}));
}

TEST_P(Chains, RunAnEventAgainAfterAnOverflowAndLearnFromIt) {
  SampleChain& chain = start_chain({"memory.initial=0"});
  const Words codes = valid_codes(200'000);
  for (const unsigned reruns : {1U, 0U}) {
    const auto event = chain.submit(codes);
    EXPECT_TRUE(signals(event) == squares(codes));
    EXPECT_EQ(event.get().reruns(), reruns);
  }
  EXPECT_TRUE(mentions(log(), {"the capacity room of 64 was too small"}));
  EXPECT_EQ(signals(chain.submit(counting(3))), Words({0, 1, 4}));
}

TEST_P(Chains, NeverCutAResultShortInSilence) {
  SampleChain& chain = start_chain();
  chain.add<Improvised>("miscount", [](Plan& plan) {
    return [length = plan.update<u32>("length")](Step& step) { step.fill(length, 65); };
  });
  EXPECT_ERROR(signals(chain.submit(counting(3))), kernel, "signals says 65", "room for 64");
}

TEST_P(Chains, FailOneBadEventAlone) {
  SampleChain& chain = start_chain({"in_flight=3"});
  add_action(chain, [](Step& step) {
    if (step.input_size() == 4) throw std::runtime_error("four is unlucky");
  });
  for (int round = 0; round < 5; ++round) {
    const std::array events{chain.submit(counting(9)), chain.submit(Words{1, 2, 500}),
                            chain.submit(counting(4)), chain.submit(counting(7))};
    EXPECT_EQ(signals(events[0]), squares(counting(9)));
    EXPECT_ERROR(signals(events[1]), kernel, "element 2 is 500");
    EXPECT_ERROR(signals(events[2]), usage, "four is unlucky");
    EXPECT_EQ(signals(events[3]), squares(counting(7)));
  }
  EXPECT_TRUE(rec->synchronize(patience));
}

TEST_P(Chains, TakeEventsFromSeveralThreads) {
  SampleChain& chain = start_chain({"in_flight=3", "memory.initial=0"});
  std::vector<std::jthread> threads;
  for (u32 thread = 0; thread < 4; ++thread) {
    threads.emplace_back([&, thread] {
      for (u32 i = 0; i < 15; ++i) {
        const Words codes = valid_codes(std::size_t{40} * i * thread, i);
        EXPECT_TRUE(signals(chain.submit(codes)) == squares(codes));
      }
    });
  }
}

TEST_P(Chains, PushBackWhenTheirQueueIsFull) {
  SampleChain& chain = start_held_chain({"in_flight=2", "backlog=1"});
  const std::array admitted{chain.submit(counting(1)), chain.submit(counting(2)),
                            chain.submit(counting(3))};
  auto fourth = std::async(std::launch::async, [&] { return chain.submit(counting(4)); });
  EXPECT_EQ(fourth.wait_for(3 * a_moment), std::future_status::timeout);
  EXPECT_FALSE(rec->synchronize(0s));
  go.count_down();
  EXPECT_EQ(signals(fourth.get()), squares(counting(4)));
  EXPECT_EQ(signals(admitted[2]), squares(counting(3)));
}

TEST_P(Chains, KeepTheValuesThatAnEventWasSubmittedWith) {
  SampleChain& chain = start_held_chain({"in_flight=2", "backlog=4"});
  Words codes = counting(6);
  std::vector<Future<Results>> events;
  for (u32 gain = 1; gain <= 5; ++gain) {
    chain.set(chain.gain, gain);
    chain.switch_step("square", gain != 3);
    events.push_back(chain.submit(codes));
  }
  codes.assign(6, 0);
  go.count_down();
  EXPECT_EQ(signals(events[2]), Words({0, 3, 6, 9, 12, 15}));
  for (const u32 gain : {1, 2, 4, 5}) {
    EXPECT_EQ(signals(events[gain - 1]), squares(counting(6), gain));
  }
  EXPECT_EQ(chain.value(chain.gain), 5U);
}

TEST_P(Chains, ZeroTheOutputsOfAStepThatIsOff) {
  SampleChain& chain = start_chain();
  EXPECT_EQ(signals(chain.submit(counting(5))).size(), 5U);
  chain.switch_step("amplify", false);
  EXPECT_EQ(signals(chain.submit(counting(5))), Words());
  EXPECT_EQ(timer("amplify").calls, 1U);
  EXPECT_ERROR(chain.switch_step("amplfy", false), usage, "it has square, amplify");
}

TEST_P(Chains, UseTheCallersMemory) {
  SampleChain& chain = start_chain();
  const HostBuffer<const u32> input(counting(3, 1));
  const HostBuffer<u32> output(Words(4, 77));
  const Destination to_output[] = {{"signals", output}};
  {
    const Results results = chain.submit(input, {.destinations = to_output}).get(patience);
    EXPECT_EQ(results.get<u32>("signals").data(), output.data());
    EXPECT_EQ(words_of(output), Words({1, 4, 9, 77}));
    EXPECT_EQ(input.owner().use_count(), 1);
  }
  EXPECT_ERROR(signals(chain.submit(counting(5), {.destinations = to_output})), out_of_memory,
               "room for 4 elements, but the event has 5");
  const Destination to_nowhere[] = {{"squares", output}};
  EXPECT_ERROR(chain.submit(input, {.destinations = to_nowhere}), usage, "no step downloads");
}

TEST_P(Chains, FinishTheirEventsWhenFinalized) {
  SampleChain& chain = start_chain({"backlog=8"});
  std::vector<Future<Results>> events;
  while (events.size() < 8) events.push_back(chain.submit(counting(9)));
  rec->finalize();
  for (const auto& event : events) EXPECT_EQ(event.event().status(), EventStatus::done);
  EXPECT_ERROR(chain.submit(counting(9)), usage, "finalized");
  EXPECT_ERROR(rec->fork(), usage, "finalized");
}

TEST_P(Chains, AgreeWithTheCpuBackendOrSayWhereNot) {
  const Words codes = valid_codes(5000);
  const auto run = [&](SampleChain& chain) {
    return chain.submit(codes, {.keep_steps = true}).get();
  };
  Reconstruction cpu(Settings().set("backend", "cpu"));
  const Results reference = run(cpu.add_chain<SampleChain>());
  SampleChain& chain = start_chain();
  EXPECT_FALSE(first_difference(reference, run(chain)));
  chain.set(chain.gain, 2);
  EXPECT_TRUE(mentions(first_difference(reference, run(chain)).value().description,
                       {"step amplify", "buffer signals", "element 1:", "integer 1", "integer 2"}));
  chain.switch_step("square", false);
  const Difference first = first_difference(reference, run(chain)).value();
  EXPECT_EQ(std::tie(first.step, first.buffer, first.element), std::tuple("square", "squares", 2U));
  EXPECT_ERROR(first_difference(reference, chain.submit(codes).get()), usage, "keep_steps");
}

TEST_P(Chains, CompareAnEventWhateverCameBeforeIt) {
  const auto after = [&](std::size_t earlier_size) {
    SampleChain& chain = start_chain();
    chain.add<Improvised>("partial", [](Plan& plan) {
      return [roomy = plan.output<u32>("roomy", plan.capacity("room"))](Step& step) {
        step.fill(roomy.sub(0, std::min<std::size_t>(step.input_size(), 40)),
                  static_cast<u32>(step.input_size()));
      };
    });
    chain.submit(valid_codes(earlier_size), {.keep_steps = true}).get(patience);
    return chain.submit(valid_codes(10), {.keep_steps = true}).get(patience);
  };
  const Results reference = after(20);
  EXPECT_FALSE(first_difference(reference, after(30))) << "it left other bytes";
  EXPECT_FALSE(first_difference(reference, after(500))) << "it made a capacity grow";
}

TEST_P(Chains, ThatAreFullGiveUpAtADeadlineOrAStop) {
  SampleChain& chain = start_held_chain({"backlog=0"});
  const auto first = chain.submit(counting(3), {.deadline = 0s});
  EXPECT_ERROR(chain.submit(counting(3), {.deadline = a_moment}), timeout, "still full");
  std::jthread stopped([&](const std::stop_token& stop) {
    EXPECT_ERROR(chain.submit(counting(3), {.stop = stop}), cancelled);
    go.count_down();
  });
  std::this_thread::sleep_for(a_moment);
  stopped.request_stop();
  EXPECT_EQ(signals(first), Words({0, 1, 4}));
}

TEST_P(Chains, ShareADeviceWhoseUsersEndInAnyOrder) {
  for (std::size_t first_to_end = 0; first_to_end < 2; ++first_to_end) {
    std::unique_ptr<Reconstruction> users[2];
    users[0] = std::make_unique<Reconstruction>(settings(), LogSink(), backends);
    users[1] = std::make_unique<Reconstruction>(settings({"timers=off"}), *users[0]);
    SampleChain* chains[] = {&users[0]->add_chain<SampleChain>(),
                             &users[1]->add_chain<SampleChain>()};
    chains[1]->set(chains[1]->gain, 3);
    const auto values = users[0]->allocate<u32>("values", 2);
    Stream reader = users[1]->fork();
    EXPECT_EQ(contents(reader.after(users[0]->fork().fill(values, 8).join()), values), Words(2, 8));
    EXPECT_EQ(users[1]->memory().used_bytes, users[0]->memory().used_bytes);
    EXPECT_TRUE(users[1]->timers().empty());

    const Words codes = valid_codes(400'000);  // The arena grows under the other's feet.
    const std::array events{chains[0]->submit(codes), chains[1]->submit(counting(4))};
    users[first_to_end].reset();
    EXPECT_TRUE(signals(events[0]) == squares(codes));
    EXPECT_EQ(signals(events[1]), Words({0, 3, 12, 27}));
    const u32 gain_left = first_to_end == 0 ? 3 : 1;
    EXPECT_EQ(signals(chains[1 - first_to_end]->submit(counting(4))),
              squares(counting(4), gain_left));
  }
  EXPECT_EQ(script->objects, 0);
}

using Plans = OnScriptedDevice;

TEST_F(Plans, HaveAsManyEventsOnTheDeviceAsAreInFlight) {
  auto& chain = start({"in_flight=3"}).add_chain<SampleChain>();
  script->is_frozen = true;
  std::vector<Future<Results>> events;
  while (events.size() < 4) events.push_back(chain.submit(counting(5)));
  for (const auto& event : std::span(events).first(3)) {
    EXPECT_TRUE(eventually([&] { return event.event().status() == EventStatus::running; }));
  }
  EXPECT_EQ(events[3].event().status(), EventStatus::queued);
  script->is_frozen = false;
  for (const auto& event : events) EXPECT_EQ(signals(event), squares(counting(5)));
}

TEST_F(Plans, ShareTheProgramsOfADevice) {
  start().add_chain<SampleChain>();
  Reconstruction second(Settings(), *rec);
  second.add_chain<SampleChain>();
  EXPECT_EQ(script->builds, 2);  // The chain has two modules.
  EXPECT_ERROR(Reconstruction(Settings().set("backend", "cpu"), *rec), settings, "backend = cpu",
               "deferred");
}

TEST_F(Plans, RefuseBadDeclarationsAndStayAsTheyWere) {
  auto& chain = start().add_chain<SampleChain>();
  const auto refuses = [&](const std::function<void(Plan&)>& declare, const std::string& why) {
    const auto step = [&](Plan& plan) { return declare(plan), [](Step&) {}; };
    EXPECT_ERROR(chain.add<Improvised>("third", step), usage, why);
  };
  refuses([](Plan& plan) { plan.input<u32>("sqares"); }, "it has codes, squares, length, signals");
  refuses([](Plan& plan) { plan.input<float>("squares"); }, "another type");
  refuses([](Plan& plan) { plan.output<u32>("squares", 1); }, "already has a buffer");
  refuses([](Plan& plan) { plan.update<u32>("codes"); }, "may only read");
  refuses([](Plan& plan) { plan.download(plan.input<u32>("codes")); }, "the caller has it");
  refuses([](Plan& plan) { plan.capacity("rom"); }, "it has room");
  refuses([](Plan& plan) { plan.constant<u32>("gian"); }, "it has gain");
  EXPECT_ERROR(chain.add<Squaring>("square"), usage, "a name of its own");
  EXPECT_EQ(chain.steps(), Texts({"square", "amplify"}));
  EXPECT_EQ(signals(chain.submit(counting(3))), Words({0, 1, 4}));
  refuses([](Plan&) {}, "before the first");
  EXPECT_ERROR(rec->add_chain<ChainOf<u32>>("idle", "codes").submit(Words()), usage, "no steps");
}

TEST_F(Plans, HoldAStepToWhatItDeclared) {
  auto& chain = start().add_chain<SampleChain>();
  Buffer<u32> read_only;
  chain.add<Improvised>("sloppy", [&](Plan& plan) {
    read_only = plan.input<u32>("squares");
    return [&](Step& step) { step.zero(read_only); };
  });
  EXPECT_ERROR(signals(chain.submit(counting(3))), usage, "sloppy writes the buffer squares",
               "Plan::update");
  EXPECT_ERROR(rec->fork().zero(read_only), usage, "belongs to a chain");
}

}  // namespace
}  // namespace gpureco::test
