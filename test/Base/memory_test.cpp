// The arena, the constant block, kernel errors, and the settings that find faults in memory.
#include "test/Base/sample_chain.hpp"

namespace gpureco::test {
namespace {

constexpr u32 poison = 0xFFFFFFFF;

using Arena = OnAnyBackend;
ON_EVERY_BACKEND_AND_A_USERS(Arena);

BufferPlace place_of(const MemoryStatistics& memory, std::string_view name) {
  for (const SlotPlace& slot : memory.map) {
    for (const BufferPlace& buffer : slot.buffers) {
      if (buffer.name == name) return buffer;
    }
  }
  throw std::runtime_error("no such buffer in\n" + to_string(memory));
}

TEST_P(Arena, NamesCountsAndReusesItsBuffers) {
  auto first = start({"memory.initial=2M"}).allocate<u32>("first", 10'000);
  const auto second = rec->allocate<float>("second", 3);
  const MemoryStatistics both = rec->memory();
  EXPECT_EQ(both.arena_bytes, 2U << 20);
  EXPECT_GE(place_of(both, "second").offset, place_of(both, "first").offset + 40'000);
  EXPECT_EQ(place_of(both, "second").offset % 64, 0U);
  EXPECT_TRUE(mentions(to_string(both), {"2.0 MiB", "first (held)", "second (held)"}));

  first = {};
  const auto third = rec->allocate<u32>("third", 100);
  EXPECT_EQ(place_of(rec->memory(), "third").offset, place_of(both, "first").offset);
  EXPECT_LT(rec->memory().used_bytes, 1000U);
  EXPECT_EQ(rec->memory().peak_bytes, both.used_bytes);
  EXPECT_EQ(place_of({.map = rec->memory().peak_map}, "first").bytes,
            place_of(both, "first").bytes);
}

TEST_P(Arena, KeepsAllContentsWhenItGrows) {
  const auto table = start({"memory.initial=0"}).permanent<u32>("table", counting(10, 20));
  const auto values = rec->allocate<u32>("values", 3);
  const auto gain = rec->constant<u32>("gain");
  UserEvent gate = rec->user_event();
  Stream stream = rec->fork();
  stream.write(values, counting(3)).set(gain, 2).synchronize();
  stream.after(gate.event()).launch<kernels::look_up>(3, table, 10, Capacity{3, 0}, values);
  const auto result = stream.launch<mixing::amplify>(3, gain, values, values).read(values);

  const std::size_t growths = rec->memory().growths;
  const auto more_permanent = rec->permanent<u32>("more", counting(100'000));
  const auto more_held = rec->allocate<u32>("more", 1'000'000);
  EXPECT_EQ(rec->memory().growths, growths + 2);
  gate.complete();
  EXPECT_EQ(words_of(result.get(patience)), Words({40, 42, 44}));
}

TEST_P(Arena, GrowsUnderStreamsAndEventsAtWork) {
  auto& chain = start({"memory.initial=0", "in_flight=3"}).add_chain<SampleChain>();
  const auto count = rec->make_slot("counting").allocate<u32>("count", 1);
  Stream stream = rec->fork();
  stream.zero(count);
  u32 expected = 0;
  std::vector<Buffer<u32>> held;
  std::vector<std::pair<Words, Future<Results>>> events;
  for (u32 size = 100; size < 300'000; size *= 3) {
    for (int i = 0; i < 20; ++i, expected = 4 * expected + size) {
      stream.launch<mixing::mix_in>(1, count, size, count);
    }
    events.emplace_back(squares(valid_codes(size)), chain.submit(valid_codes(size)));
    held.push_back(rec->allocate<u32>("held", size));
  }
  EXPECT_EQ(contents(stream, count), Words({expected}));
  for (const auto& [wanted, event] : events) EXPECT_TRUE(signals(event) == wanted);
  EXPECT_GT(rec->memory().growths, 3U);
}

TEST_P(Arena, FailsARequestPastItsLimitWithItsMap) {
  auto& chain = start({"memory.initial=0", "memory.limit=1M"}).add_chain<SampleChain>();
  const auto held = rec->allocate<u32>("calibration", 10);
  EXPECT_ERROR(rec->allocate<u32>("giant", 1 << 20), out_of_memory, "giant", "memory.limit",
               "at most 1.0 MiB", "calibration (held)", "table (permanent)");
  EXPECT_ERROR(rec->allocate<u32>("absurd", ~std::size_t{0}), out_of_memory, "absurd");
  EXPECT_ERROR(chain.submit(Words(300'000)).get(patience), out_of_memory,
               "the event that does not fit", "squares (square to amplify)");
  EXPECT_EQ(signals(chain.submit(counting(5))), squares(counting(5)));
}

TEST_P(Arena, TakesBackTheRoomOfDroppedBuffers) {
  auto& chain = start({"memory.limit=1M"}).add_chain<SampleChain>();
  const auto kept = rec->allocate<u32>("kept", 2);
  Stream stream = rec->fork();
  stream.fill(kept, 7).synchronize();
  const Words codes = valid_codes(70'000);
  (void)rec->allocate<u8>("dropped", 800'000);
  EXPECT_TRUE(signals(chain.submit(codes)) == squares(codes));
  (void)rec->allocate<u8>("dropped", 800'000);
  EXPECT_EQ(rec->make_slot("other").allocate<u8>("large", 800'000).size(), 800'000U);
  EXPECT_EQ(contents(stream, kept), Words(2, 7));
}

TEST_P(Arena, RunsAnEventThatFitsOnlyWithoutWhatWasLearnt) {
  auto& chain = start({"memory.limit=1M"}).add_chain<ChainOf<u32>>("chain", "input");
  chain.add<Improvised>("asking", [](Plan& plan) {
    const CapacityId room = plan.capacity("room", 1);
    plan.scratch<u32>("by_room", room);
    plan.scratch<std::array<u8, 1000>>("by_input", Count::per_input());
    return [=, table = plan.permanent<u32>("table", Words(1)),
            all = plan.scratch<u32>("all", room)](Step& step) {
      step.zero(all).launch<kernels::look_up>(step.input_size() == 1 ? 50'000 : 1, table, 1,
                                              step.capacity(room), all);
    };
  });
  EXPECT_EQ(chain.submit(Words(1)).get(patience).reruns(), 1U);
  EXPECT_EQ(chain.submit(Words(700)).get(patience).reruns(), 0U);
  EXPECT_EQ(chain.submit(Words(1)).get(patience).reruns(), 0U);
}

TEST_P(Arena, LetsFewerEventsFlyAtItsLimit) {
  auto& chain = start({"memory.limit=1M", "in_flight=4"}).add_chain<SampleChain>();
  const Words codes = valid_codes(70'000);  // Two such events do not fit.
  std::vector<Future<Results>> events;
  while (events.size() < 6) events.push_back(chain.submit(codes));
  for (const auto& event : events) EXPECT_TRUE(signals(event) == squares(codes));
  EXPECT_LE(rec->memory().arena_bytes, 1U << 20);
}

TEST_P(Arena, ReusesScratchFromStepToStep) {
  constexpr std::size_t count = 100'000;
  auto& chain = start().add_chain<ChainOf<u32>>("chain", "input");
  for (const char* name : {"one", "two", "three"}) {
    chain.add<Improvised>(name, [&](Plan& plan) {
      return [scratch = plan.scratch<u32>(name, count)](Step& step) { step.zero(scratch); };
    });
  }
  chain.submit(Words()).get(patience);
  EXPECT_EQ(place_of(rec->memory(), "one").offset, place_of(rec->memory(), "three").offset);
  EXPECT_GE(rec->memory().peak_bytes, count * sizeof(u32));
  EXPECT_LT(rec->memory().peak_bytes, 2 * count * sizeof(u32));
  EXPECT_EQ(rec->memory().used_bytes, 0U);
}

TEST_P(Arena, WritesAPartOfAConstant) {
  const auto line = start().constant<Line>("line");
  const auto x = rec->allocate<float>("x", 1);
  const auto y = rec->allocate<float>("y", 1);
  Stream stream = rec->fork();
  stream.fill(x, 9).set(line, {2, 1}).launch<kernels::apply_line>(1, line, x, y);
  const auto whole = stream.read(y);
  stream.set(line.member(&Line::offset), 0.5F).launch<kernels::apply_line>(1, line, x, y);
  EXPECT_EQ(stream.read(y).get(patience)[0], 6.5F);
  EXPECT_EQ(whole.get()[0], 7.0F);
}

TEST_P(Arena, RefusesConstantsThatDoNotFit) {
  using Large = std::array<u32, 100>;
  EXPECT_ERROR(start({"memory.constants=256"}).constant<Large>("large"), out_of_memory, "large",
               "400 bytes", "memory.constants");
  auto& chain = rec->add_chain<SampleChain>();
  const auto declare = [](Plan& plan) {
    plan.constant("large", Large{});
    return [](Step&) {};
  };
  EXPECT_ERROR(chain.add<Improvised>("greedy", declare), settings, "memory.constants is 256");
  EXPECT_EQ(signals(chain.submit(counting(5))), squares(counting(5)));
}

TEST_P(Arena, ReportsAKernelsErrorAndRunsNothingAfterIt) {
  const auto table = start().permanent<u32>("table", counting(10));
  const auto values = rec->allocate<u32>("values", 3);
  const auto later = rec->allocate<u32>("later", 1);
  Stream stream = rec->fork();
  stream.zero(later).write(values, Words{1, 77, 2});
  stream.launch<kernels::look_up>(3, table, 10, Capacity{3, 0}, values);
  stream.launch<mixing::mix_in>(1, values, 1, later)
      .launch<kernels::sum_tiles>(1, values, 3, later);
  stream.launch<mixing::mix_in>(1, values, 1, later);
  EXPECT_ERROR(stream.synchronize(), kernel,
               "kernel look_up: element 1 is 77, which the table lacks");

  Stream next = rec->fork();
  EXPECT_EQ(contents(next.launch<mixing::mix_in>(1, values, 4, later), later), Words({5}));
  next.launch<kernels::look_up>(3, table, 10, Capacity{2, 0}, values);
  EXPECT_ERROR(next.synchronize(), kernel, "kernel look_up", "2", "3");
}

TEST_P(Arena, ChargesAnOverflowToItsOwnStreamThoughThatFailsAgain) {
  const auto room = start().constant<Capacity>("room");
  UserEvent gate = rec->user_event();
  Stream stream = rec->fork();
  stream.set(room, {1, 0}).launch<mixing::ask>(1, room, 5).after(gate.event());
  gate.fail("no beam");
  EXPECT_ERROR(stream.synchronize(), kernel, "kernel ask", "too small for 5");
  EXPECT_TRUE(rec->fork().launch<mixing::ask>(1, room, 1).synchronize());
}

TEST_P(Arena, IsIndexedWithinBoundsThatNoFloatHolds) {
  const auto found = start().allocate<u32>("found", 2);
  Stream stream = rec->fork();
  const auto index = [&](float x, u32 last) {
    return contents(stream.launch<mixing::slot>(1, x, last, found), found);
  };
  for (const u32 last : {99U, 19'999'999U, (1U << 25) - 1}) {
    EXPECT_EQ(index(1e20F, last), Words(2, last));
    EXPECT_EQ(index(static_cast<float>(last + 1), last), Words(2, last));
    EXPECT_EQ(index(7.9F, last), Words(2, 7));
    EXPECT_EQ(index(std::numeric_limits<float>::quiet_NaN(), last), Words(2, 0));
  }
}

TEST_P(Arena, PoisonsFreshAndReleasedMemory) {
  const auto before = start({"debug.poison=on"}).allocate<u32>("before", 16);
  auto released = rec->allocate<u32>("released", 16);
  const auto seen = rec->allocate<u32>("seen", 48);
  Stream stream = rec->fork();
  EXPECT_EQ(contents(stream, released), Words(16, poison));
  // A kernel that reads past `before` sees the next buffer, 32 words on.
  const auto next_door = [&] {
    return contents(stream.zero(seen).launch<mixing::mix_in>(48, before, 0, seen), seen.sub(32));
  };
  stream.fill(released, 1);
  EXPECT_EQ(next_door(), Words(16, 1));
  released = {};
  EXPECT_EQ(next_door(), Words(16, poison));
}

TEST_P(Arena, PoisonsTheBuffersOfEvents) {
  auto& chain = start({"debug.poison=on"}).add_chain<SampleChain>();
  chain.add<Improvised>("lazy", [](Plan& plan) {
    plan.download(plan.output<u32>("unwritten", 3));
    return [](Step&) {};
  });
  const auto event = chain.submit(counting(5));
  EXPECT_EQ(signals(event), squares(counting(5)));
  EXPECT_EQ(words_of(event.get().get<u32>("unwritten")), Words(3, poison));
}

TEST_P(Arena, LogsEveryCommandWhenItSynchronisesAfterEach) {
  auto& chain = start({"debug.sync=on", "log_level=debug"}).add_chain<SampleChain>();
  EXPECT_EQ(signals(chain.submit(counting(5))), squares(counting(5)));
  EXPECT_TRUE(mentions(log(), {"a fill is done", "kernel look_up is done", "kernel amplify is done",
                               "a download is done"}));
}

using ScarceMemory = OnScriptedDevice;

TEST_F(ScarceMemory, ShowsAtTheStart) {
  EXPECT_ERROR(start({"memory.initial=1G"}), out_of_memory, "1.0 GiB", "256.0 MiB");
  EXPECT_ERROR(start({"memory.constants=65K"}), settings, "66560", "65536");
  EXPECT_ERROR(start({"memory.initial=2M", "memory.limit=1M"}), settings, "above memory.limit");
  script->free_memory = 1 << 20;
  EXPECT_ERROR(start({"memory.initial=2M"}), out_of_memory, "full");
  EXPECT_EQ(script->objects, 0);
}

TEST_F(ScarceMemory, FailsOnlyTheEventThatTheDeviceHasNoRoomFor) {
  script->free_memory = 1 << 20;
  auto& chain = start({"memory.initial=64K"}).add_chain<SampleChain>();
  EXPECT_ERROR(signals(chain.submit(Words(200'000))), out_of_memory, "an event needs");
  const Words codes = valid_codes(60'000);
  EXPECT_TRUE(signals(chain.submit(codes)) == squares(codes));
  EXPECT_FALSE(rec->failure());
}

TEST_F(ScarceMemory, IsAskedForAgainAfterARefusal) {
  script->free_memory = 1 << 20;
  auto& chain = start({"memory.initial=64K"}).add_chain<SampleChain>();
  chain.add<Improvised>("large", [](Plan& plan) {
    plan.scratch<u8>("blocks", [](const Sizes& sizes) { return 100'000 * sizes.input(); });
    return [](Step&) {};
  });
  EXPECT_EQ(signals(chain.submit(counting(9))), squares(counting(9)));  // Its headroom is refused.
  script->free_memory = deferred::Script::never;
  EXPECT_EQ(signals(chain.submit(counting(20))), squares(counting(20)));
}

}  // namespace
}  // namespace gpureco::test
