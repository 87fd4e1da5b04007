// Commands, the order of streams, scopes and timers.
#include "Base/scope.hpp"
#include "gpureco_rehearsal_kernels.hpp"
#include "test/Base/fixture.hpp"

namespace gpureco::test {
namespace {

template <class Kernel, class... Given>
constexpr bool compiles =
    requires(Stream & stream, Given... given) { stream.launch<Kernel>(1, given...); };

TEST(Launch, CompilesOnlyWithTheArgumentsOfTheTable) {
  using Integers = Buffer<u32>;
  static_assert(compiles<mixing::mix_in, Integers, u32, Integers>);
  static_assert(compiles<mixing::mix_in, Integers, std::size_t, Integers>);
  static_assert(!compiles<mixing::mix_in, Integers, u32>);
  static_assert(!compiles<mixing::mix_in, Integers, u32, Integers, u32>);
  static_assert(!compiles<mixing::mix_in, Buffer<float>, u32, Integers>);
  static_assert(!compiles<mixing::mix_in, Integers, float, Integers>);
  static_assert(!compiles<mixing::mix_in, Integers, bool, Integers>);
  static_assert(!compiles<mixing::mix_in, Integers, Integers, u32>);
  static_assert(!compiles<mixing::mix_in, u32*, u32, Integers>);
  static_assert(!compiles<mixing::mix_in, Integers, u32, PermanentBuffer<u32>>);
  static_assert(compiles<mixing::amplify, Constant<u32>, Integers, Integers>);
  static_assert(!compiles<mixing::amplify, u32, Integers, Integers>);
  static_assert(!compiles<mixing::amplify, Constant<Line>, Integers, Integers>);
}

using Streams = OnAnyBackend;
ON_EVERY_BACKEND_AND_A_USERS(Streams);

TEST_P(Streams, CopyAndFillRanges) {
  const auto a = start().allocate<u32>("a", 8);
  const auto b = rec->allocate<u32>("b", 8);
  Stream stream = rec->fork();
  Words host = counting(8, 1);
  stream.write(a, host);
  host.assign(8, 0);  // The stream has its own copy.
  stream.fill(b, 9).zero(b.sub(7)).copy(a.sub(2, 3), b.sub(1)).copy(a.sub(0, 2), a.sub(6));
  EXPECT_EQ(contents(stream, a), Words({1, 2, 3, 4, 5, 6, 1, 2}));
  EXPECT_EQ(contents(stream, b), Words({9, 3, 4, 5, 9, 9, 9, 0}));

  const auto pinned = rec->pinned<u32>(3);
  stream.write(a, HostBuffer<const u32>(Words{40, 50})).read(a.sub(0, 3), pinned);
  ASSERT_TRUE(stream.synchronize(patience));
  EXPECT_EQ(words_of(pinned), Words({40, 50, 3}));
}

TEST_P(Streams, FillElementsOfEverySizeAtOddPlaces) {
  Stream stream = start().fork();
  const auto check = [&](auto value) {
    constexpr std::size_t count = 600'003;
    const auto buffer = rec->allocate<decltype(value)>("filled", count);
    const auto host = stream.zero(buffer).fill(buffer.sub(1, count - 2), value).read(buffer).get();
    EXPECT_EQ(std::count(host.begin() + 1, host.end() - 1, value), count - 2);
    EXPECT_TRUE(host[0] == 0 && host[count - 1] == 0);
  };
  check(u8{0x12});
  check(u16{0x1234});
  check(u64{0x123456789ABCDEF0});
}

TEST_P(Streams, MoveLargeRanges) {
  constexpr std::size_t count = 300'001;
  const auto values = start().allocate<u32>("values", 2 * count + 1);
  Stream stream = rec->fork();
  stream.write(values.sub(1), counting(count)).copy(values.sub(1, count), values.sub(count + 1));
  EXPECT_TRUE(contents(stream, values.sub(count + 1)) == counting(count));
}

TEST_P(Streams, TakeCommandsOfNoSize) {
  const auto none = start().allocate<u32>("none", 0);
  const auto one = rec->allocate<u32>("one", 1);
  Stream stream = rec->fork();
  stream.fill(one, 5).write(none, Words()).zero(none).copy(none, one);
  stream.launch<mixing::mix_in>(0, none, 1, one);
  EXPECT_EQ(contents(stream, none), Words());
  EXPECT_EQ(contents(stream, one), Words({5}));
}

TEST_P(Streams, LaunchOverEveryItemOnceAndNoFurther) {
  constexpr u32 most = 70'001;
  const auto from = start().allocate<u32>("from", most + 1);
  const auto to = rec->allocate<u32>("to", most + 1);
  Stream stream = rec->fork();
  stream.write(from, counting(most + 1));
  for (const u32 items : {1U, 17U, 4096U, 4097U, most}) {
    Words expected = counting(items, 7);
    expected.push_back(0);
    stream.zero(to).launch<mixing::mix_in>(items, from, 7, to);
    EXPECT_TRUE(contents(stream, to.sub(0, items + 1)) == expected) << items;
  }
}

TEST_P(Streams, LaunchGroupsThatShareLocalMemory) {
  const auto values = start().allocate<u32>("values", 300);
  const auto sums = rec->allocate<u32>("sums", 3);
  Stream stream = rec->fork();
  stream.write(values, counting(300)).launch<kernels::sum_tiles>(3, values, 100, sums);
  EXPECT_EQ(contents(stream, sums), Words({4950, 14950, 24950}));
}

TEST_P(Streams, RefuseBadCommandsAndGoOn) {
  const auto small = start().allocate<u32>("small", 4);
  const auto large = rec->allocate<u32>("large", 8);
  const auto apart = rec->make_slot("other").allocate<u32>("apart", 4);
  Stream stream = rec->fork();
  EXPECT_ERROR(stream.write(small, counting(5)), usage, "small", "20 bytes do not fit into 16");
  EXPECT_ERROR(stream.read(large, rec->pinned<u32>(7)), usage, "large");
  EXPECT_ERROR(stream.copy(large, small), usage, "small");
  EXPECT_ERROR(stream.copy(large.sub(0, 4), large.sub(3)), usage, "overlapping");
  EXPECT_ERROR(small.sub(2, 3), usage, "past the end", "small");
  EXPECT_ERROR(stream.zero(Buffer<u32>()), usage, "empty");
  EXPECT_ERROR(stream.launch<mixing::mix_in>(4, small, -1, large), usage, "does not fit");
  EXPECT_ERROR(stream.launch<mixing::mix_in>(1ULL << 32, small, 0, large), usage, "items");
  EXPECT_ERROR(stream.launch<mixing::mix_in>(4, small, 0, apart), usage, "different slots");
  Words unowned(4);
  EXPECT_ERROR(stream.read(small, HostBuffer<u32>(nullptr, unowned)), usage, "owner");
  EXPECT_EQ(contents(stream.fill(small, 2).copy(small, apart), apart), Words(4, 2));
}

TEST_P(Streams, WaitForEventsWithoutTheHost) {
  const auto values = start({"streams=1"}).allocate<u32>("values", 4);
  UserEvent gate = rec->user_event();
  Stream first = rec->fork();
  Stream second = rec->fork();
  first.after(gate.event()).fill(values, 1);
  second.after(first.checkpoint()).launch<mixing::mix_in>(4, values, 2, values);
  const auto result = second.read(values);

  // The one thread is free for a third stream.
  Stream third = rec->fork();
  const auto other = rec->allocate<u32>("other", 1);
  EXPECT_EQ(contents(third.fill(other, 8), other), Words({8}));
  EXPECT_EQ(result.event().status(), EventStatus::queued);
  gate.complete();
  EXPECT_EQ(words_of(result.get(patience)), Words(4, 6));
}

TEST_P(Streams, GoOnWhileAnotherRunsAKernel) {
  const auto body = [&] {
    const auto zero = start().make_slot("spinning").allocate<u32>("zero", 1);
    const auto values = rec->allocate<u32>("values", 4);
    Stream spinning = rec->fork();
    Stream working = rec->fork();
    working.zero(values).launch<mixing::mix_in>(4, values, 1, values).synchronize();
    spinning.zero(zero).synchronize();
    const Event endless = spinning.launch<detail::rehearsal::spin_for_ever>(1, zero).checkpoint();
    EXPECT_FALSE(endless.wait(5 * a_moment));
    working.launch<mixing::mix_in>(4, values, 1, values);
    EXPECT_EQ(contents(working, values), Words(4, 5));
    EXPECT_FALSE(endless.has_ended());
  };
  EXPECT_PASSES_IN_CHILD(body);
}

TEST_P(Streams, RunWithoutACheckpoint) {
  const auto values = start().allocate<u32>("values", 1);
  Stream stream = rec->fork();
  stream.zero(values);
  EXPECT_TRUE(eventually([&] { return timer("fill").calls == 1; }));
}

TEST_P(Streams, CloseWhenJoinedAndReturnToThePool) {
  const auto values = start().allocate<u32>("values", 2);
  UserEvent gate = rec->user_event();
  Stream stream = rec->fork();
  const Event joined = stream.after(gate.event()).fill(values, 3).join();
  EXPECT_ERROR(stream.zero(values), usage, "joined");
  Stream later = rec->fork();
  EXPECT_NE(later.id(), stream.id());
  gate.complete();
  EXPECT_EQ(contents(later.after(joined), values), Words(2, 3));
  EXPECT_TRUE(eventually([&] { return rec->fork().id() == stream.id(); }));
}

TEST_P(Streams, GiveTypedFuturesThroughAsync) {
  const auto values = start().allocate<u32>("values", 3);
  const Future<void> filled = rec->async([&](Stream& stream) { stream.fill(values, 4); });
  const Future<HostBuffer<u32>> read = rec->async([&](Stream& stream) {
    auto host = rec->pinned<u32>(3);
    stream.after(filled.event()).read(values, host);
    return host;
  });
  EXPECT_EQ(words_of(read.get(patience)), Words(3, 4));
  EXPECT_TRUE(filled.is_ready());
  EXPECT_EQ(*rec->async([](Stream&) { return std::make_unique<int>(5); }).get(), 5);
}

TEST_P(Streams, AreAllAwaitedByTheDevice) {
  const auto values = start().allocate<u32>("values", 2);
  const auto host = rec->pinned<u32>(2);
  UserEvent gate = rec->user_event();
  Stream open = rec->fork();
  open.after(gate.event()).fill(values.sub(0, 1), 1).read(values.sub(0, 1), host);
  EXPECT_FALSE(rec->synchronize(a_moment));
  gate.complete();
  ASSERT_TRUE(rec->synchronize(patience));
  EXPECT_EQ(host[0], 1U);
}

TEST_P(Streams, TellTheDeviceOfAFailureThatNobodyAwaited) {
  UserEvent gate = start().user_event();
  gate.fail("no beam");
  for (const auto pause : {0ms, a_moment}) {
    rec->fork().after(gate.event());
    std::this_thread::sleep_for(pause);
    EXPECT_ERROR(rec->synchronize(), cancelled, "no beam");
    EXPECT_TRUE(rec->synchronize());
  }
}

TEST_P(Streams, KeepWhatTheirCommandsNeed) {
  UserEvent gate = start().user_event();
  std::weak_ptr<const void> host_memory;
  const auto result = [&] {
    const HostBuffer<const u32> host(counting(5));
    host_memory = host.owner();
    const auto values = rec->allocate<u32>("values", 5);
    return rec->fork().after(gate.event()).write(values, host).read(values);
  }();
  EXPECT_FALSE(host_memory.expired());
  EXPECT_GT(rec->memory().used_bytes, 0U);
  gate.complete();
  EXPECT_EQ(words_of(result.get(patience)), counting(5));
  EXPECT_TRUE(host_memory.expired());
  EXPECT_EQ(rec->memory().used_bytes, 0U);
}

TEST_P(Streams, RefuseWhatBelongsToAnotherDevice) {
  Reconstruction other(settings(), {}, backends);
  const auto foreign = other.allocate<u32>("foreign", 1);
  const Event event = other.fork().zero(foreign).checkpoint();
  Stream stream = start().fork();
  Scope scope(*rec);
  EXPECT_ERROR(stream.zero(foreign), usage, "foreign", "another device");
  EXPECT_ERROR(stream.after(event), usage, "another device");
  EXPECT_ERROR(scope.add(event), usage, "another device");
  EXPECT_ERROR(scope.keep(foreign), usage, "foreign", "another device");
}

TEST_P(Streams, TimeKernelsAndTransfers) {
  const auto values = start({"timers=trace"}).allocate<u32>("values", 1000);
  rec->load(mixing::module());
  Stream stream = rec->fork();
  stream.write(values, counting(1000))
      .copy(values.sub(0, 10), values.sub(10))
      .zero(values.sub(995));
  for (int i = 0; i < 3; ++i) stream.launch<mixing::mix_in>(1000, values, 1, values);
  const auto read = stream.read(values.sub(0, 500));
  read.get(patience);
  EXPECT_EQ(timer("mix_in").calls, 3U);
  EXPECT_GT(timer("mix_in").total, 0ns);
  EXPECT_EQ(timer("upload").bytes, 4000U);
  EXPECT_EQ(timer("download").bytes, 2000U);
  EXPECT_EQ(timer("copy").bytes, 40U);
  EXPECT_EQ(timer("fill").bytes, 20U);

  const std::vector<TraceSpan> trace = rec->trace();
  ASSERT_EQ(trace.size(), 7U);
  EXPECT_EQ(trace[3].name, "mix_in");
  EXPECT_EQ(trace[3].stream, stream.id());
  const TimeSpan whole = read.event().times().value();
  EXPECT_TRUE(whole.start == trace.front().time.start && whole.end == trace.back().time.end);
  EXPECT_LE(whole.end, Clock::now());
  rec->reset_timers();
  EXPECT_TRUE(rec->timers().empty() && rec->trace().empty());
}

TEST_P(Streams, GiveNoTimesWhereThereAreNone) {
  const auto values = start({"timers=off"}).allocate<u32>("values", 1);
  const Event event = rec->fork().zero(values).checkpoint();
  ASSERT_TRUE(event.wait(patience));
  EXPECT_FALSE(event.times());
  EXPECT_TRUE(rec->timers().empty());
}

using Clocks = OnScriptedDevice;

TEST_F(Clocks, AreTheDevicesWhereProfilingWorksAndElseTheHosts) {
  const auto time_of_two_fills = [&] {
    const auto values = start().allocate<u32>("values", 100'000);
    rec->fork().zero(values).zero(values).synchronize();
    return timer("fill").total;
  };
  EXPECT_EQ(time_of_two_fills(), 2 * deferred::command_time);
  script->has_profiling = false;
  EXPECT_GT(time_of_two_fills(), 2 * deferred::command_time);
}

using Scopes = OnAnyBackend;
ON_EVERY_BACKEND_AND_A_USERS(Scopes);

TEST_P(Scopes, WaitWhenTheyEndAndOnlyThenReleaseBuffers) {
  UserEvent gate = start().user_event();
  Event last;
  std::jthread opener;
  {
    Scope scope(*rec);
    scope.keep(rec->allocate<u32>("kept", 100));
    last = scope.fork().after(gate.event()).checkpoint();
    EXPECT_FALSE(scope.synchronize(a_moment));
    opener = std::jthread([&] {
      std::this_thread::sleep_for(a_moment);
      EXPECT_GT(rec->memory().used_bytes, 0U);
      gate.complete();
    });
  }
  EXPECT_EQ(last.status(), EventStatus::done);
  EXPECT_EQ(rec->memory().used_bytes, 0U);
}

TEST_P(Scopes, SynchroniseAgainForFree) {
  const auto values = start().allocate<u32>("values", 1);
  const auto host = rec->pinned<u32>(1);
  Scope scope(*rec);
  Stream outside = rec->fork();
  scope.add(outside.fill(values, 6).read(values, host).checkpoint());
  scope.fork().zero(rec->allocate<u32>("other", 1));
  ASSERT_TRUE(scope.synchronize(patience));
  EXPECT_EQ(host[0], 6U);
  EXPECT_EQ(timer("fill").calls, 2U);
  const EventStatistics before = rec->event_statistics();
  EXPECT_TRUE(scope.synchronize(0s));
  const EventStatistics after = rec->event_statistics();
  EXPECT_EQ(after.created + after.reused, before.created + before.reused);
}

TEST_P(Scopes, KeepFinishedWorkDoneAfterFinalize) {
  const auto values = start().allocate<u32>("values", 1);
  Scope scope(*rec);
  scope.fork().zero(values);
  rec->finalize();
  EXPECT_TRUE(scope.synchronize());
}

TEST_P(Scopes, ReportAFailureOnceHoweverEarlyItCame) {
  UserEvent gate = start().user_event();
  gate.fail("no beam");
  {
    Scope scope(*rec);
    const Event failed = scope.fork().after(gate.event()).checkpoint();
    EXPECT_ERROR(failed.wait(patience), cancelled, "no beam");
    std::this_thread::sleep_for(a_moment);
    EXPECT_ERROR(scope.synchronize(), cancelled, "no beam");
    EXPECT_TRUE(scope.synchronize());
  }
  EXPECT_FALSE(mentions(log(), {"no beam"}));
  Scope(*rec).fork().after(gate.event()).join();
  EXPECT_TRUE(mentions(log(), {"error: a scope ended with failed work", "no beam"}));
}

}  // namespace
}  // namespace gpureco::test
