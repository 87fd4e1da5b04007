// Events: their states, waits, user events, lifetimes, and the ways into a host's machinery.
#include <poll.h>

#include "Base/host.hpp"
#include "test/Base/fixture.hpp"

namespace gpureco::test {
namespace {

class Events : public OnAnyBackend {
 protected:
  /// The word 42, which the device writes and reads once the gate is open.
  Future<HostBuffer<u32>> answer_behind(const UserEvent& gate) {
    const auto word = rec->allocate<u32>("word", 1);
    return rec->fork().after(gate.event()).fill(word, 42).read(word);
  }
};
ON_EVERY_BACKEND_AND_A_USERS(Events);

using EventStates = OnScriptedDevice;

TEST_F(EventStates, CanBeAwaitedWhileTheirThreadEnds) {
  struct LastWait {
    Event event;
    ~LastWait() { EXPECT_FALSE(event.wait(0s)); }
  };
  const UserEvent unset = start().user_event();
  std::jthread([&] {
    thread_local const LastWait last{unset.event()};
    EXPECT_FALSE(last.event.wait(0s));
  }).join();
}

TEST_F(EventStates, GoFromQueuedToDone) {
  const auto values = start().allocate<u32>("values", 1);
  UserEvent gate = rec->user_event();
  Stream stream = rec->fork();
  const Event event =
      stream.after(gate.event()).launch<mixing::mix_in>(1, values, 0, values).checkpoint();
  const auto becomes = [&](std::string_view status) {
    return eventually([&] { return to_string(event.status()) == status; });
  };
  EXPECT_EQ(event.status(), EventStatus::queued);
  script->is_blocked = script->is_frozen = true;
  gate.complete();
  EXPECT_TRUE(becomes("submitted"));
  script->is_blocked = false;
  EXPECT_TRUE(becomes("running"));
  EXPECT_FALSE(event.times());
  script->is_frozen = false;
  EXPECT_TRUE(becomes("done"));
  EXPECT_TRUE(event.times() && !event.error());
}

TEST_F(EventStates, OfNoWorkAreDone) {
  EXPECT_EQ(start().fork().checkpoint().status(), EventStatus::done);
  EXPECT_TRUE(Event().wait(0s));
  EXPECT_TRUE(wait_all({}));
  EXPECT_ERROR(wait_any({}), usage, "at least one");
  int calls = 0;
  EXPECT_NO_THROW(Event().on_end([&](const Event&) { throw ++calls; }));
  EXPECT_EQ(calls, 1);
}

TEST_P(Events, AreRecycled) {
  const auto values = start().allocate<u32>("values", 1);
  Stream stream = rec->fork();
  for (int i = 0; i < 100; ++i) stream.zero(values).synchronize();
  EXPECT_LE(rec->event_statistics().created, 3U);
  EXPECT_EQ(rec->event_statistics().created + rec->event_statistics().reused, 100U);
  ASSERT_TRUE(eventually([&] { return rec->event_statistics().live == 0; }));

  std::vector<Event> held(10);
  for (Event& event : held) event = rec->user_event().event();
  EXPECT_EQ(rec->event_statistics().live, 10U);
  held.clear();
  EXPECT_EQ(rec->event_statistics().live, 0U);
  EXPECT_EQ(rec->event_statistics().peak, 10U);
  const UserEvent fresh = rec->user_event();  // In the place of one that failed.
  EXPECT_TRUE(fresh.event().status() == EventStatus::queued && !fresh.event().error());
}

TEST_P(Events, GoOnAfterADeadlineOrAStop) {
  UserEvent gate = start().user_event();
  const auto answer = answer_behind(gate);
  const auto began = Clock::now();
  EXPECT_FALSE(answer.event().wait(a_moment));
  EXPECT_GE(Clock::now() - began, a_moment);
  EXPECT_FALSE(answer.event().wait(began));
  EXPECT_ERROR(answer.get(-1s), timeout, "goes on");

  const std::stop_source source;
  const std::jthread stopper([&] { std::this_thread::sleep_for(a_moment), source.request_stop(); });
  EXPECT_FALSE(answer.event().wait({}, source.get_token()));
  EXPECT_ERROR(answer.get({}, source.get_token()), cancelled, "stopped");
  gate.complete();
  EXPECT_EQ(answer.get(std::chrono::hours::max())[0], 42U);
}

TEST_P(Events, AreAwaitedAnyOrAll) {
  start();
  UserEvent gates[] = {rec->user_event(), rec->user_event(), rec->user_event()};
  std::vector<Event> events;
  for (const UserEvent& gate : gates) events.push_back(answer_behind(gate).event());
  EXPECT_EQ(wait_any(events, a_moment), std::nullopt);
  gates[2].fail("the last");
  EXPECT_EQ(wait_any(events, patience), 2U);
  gates[1].complete();
  EXPECT_FALSE(wait_all(events, a_moment));
  gates[0].complete();
  EXPECT_TRUE(wait_all(std::span(events).first(2), patience));
  EXPECT_ERROR(wait_all(events, patience), cancelled, "the last");
}

TEST_P(Events, ThatFailStopEveryDependantAndNothingElse) {
  const auto values = start().allocate<u32>("values", 3);
  UserEvent gate = rec->user_event();
  Stream first = rec->fork();
  Stream second = rec->fork();
  const Event before = first.zero(values).fill(values.sub(0, 1), 1).checkpoint();
  first.after(gate.event()).fill(values.sub(1, 1), 2);
  const Event last = second.after(first.checkpoint()).fill(values.sub(2), 3).checkpoint();
  gate.fail("no beam");
  EXPECT_ERROR(last.wait(patience), cancelled, "no beam");
  EXPECT_EQ(last.status(), EventStatus::failed);
  EXPECT_EQ(before.status(), EventStatus::done);
  EXPECT_ERROR(rec->fork().after(last).zero(values).synchronize(), cancelled, "no beam");
  EXPECT_ERROR(gate.complete(), usage, "already set");

  Stream fresh = rec->fork();
  EXPECT_EQ(contents(fresh, values), Words({1, 0, 0}));
  EXPECT_FALSE(rec->failure());
}

TEST_P(Events, OfAFailedStreamAllFail) {
  UserEvent gate = start().user_event();
  gate.fail("no beam");
  for (int i = 0; i < 300; ++i) {
    Stream stream = rec->fork();
    const Event failed = stream.after(gate.event()).checkpoint();
    while (!failed.has_ended()) std::this_thread::yield();
    ASSERT_TRUE(fails([&] { stream.synchronize(); }, ErrorKind::cancelled, {"no beam"})) << i;
  }
}

TEST_P(Events, FailWhenTheirUserEventIsDropped) {
  UserEvent gate = start().user_event();
  const auto replaced = answer_behind(gate);
  gate = rec->user_event();
  EXPECT_ERROR(replaced.get(patience), cancelled, "dropped unset");
  const auto dropped = answer_behind(rec->user_event());
  EXPECT_ERROR(dropped.get(patience), cancelled, "dropped unset");
}

TEST_P(Events, OutliveTheirReconstruction) {
  UserEvent open = start().user_event();
  UserEvent shut = rec->user_event();
  const auto buffer = rec->allocate<u32>("buffer", 1);
  Stream stream = rec->fork();
  const auto finished = answer_behind(open);
  const auto abandoned = answer_behind(shut);
  open.complete();
  rec.reset();
  EXPECT_EQ(finished.get(0s)[0], 42U);
  EXPECT_ERROR(abandoned.get(0s), cancelled, "the Reconstruction ended");
  EXPECT_ERROR(stream.zero(buffer), usage, "finalized");
  shut.complete();
  EXPECT_EQ(to_std_future(finished).get()[0], 42U);
}

TEST_P(Events, CallBackOnceOnAThreadOfTheirOwn) {
  UserEvent good = start().user_event();
  UserEvent bad = rec->user_event();
  const Event done = answer_behind(good).event();
  const Event failed = answer_behind(bad).event();
  Texts calls;
  std::vector<std::thread::id> threads;
  auto capture = std::make_shared<std::string>("late ");
  const std::weak_ptr captured = capture;
  const auto note = [&](const Event& event) {
    calls.emplace_back(to_string(event.status()));
    threads.push_back(std::this_thread::get_id());
  };
  done.on_end([](const Event&) { throw std::runtime_error("a careless callback"); });
  done.on_end(note);
  failed.on_end(note);
  failed.on_end([&, kept = std::move(capture)](const Event&) { calls.push_back(*kept + "use"); });
  good.complete();
  to_std_future(done).get();
  bad.fail("no beam");
  EXPECT_ERROR(failed.wait(patience), cancelled);
  done.on_end(note);
  rec->finalize();
  EXPECT_EQ(calls, Texts({"done", "failed", "late use", "done"}));
  EXPECT_EQ(threads, std::vector(3, threads.at(0)));
  EXPECT_NE(threads[0], std::this_thread::get_id());
  EXPECT_TRUE(captured.expired());
  EXPECT_TRUE(mentions(log(), {"error: a completion callback threw: a careless callback"}));
}

TEST_P(Events, HaveCallbacksThatMayWaitAndEndTheReconstruction) {
  UserEvent gate = start().user_event();
  const auto answer = answer_behind(gate);
  std::promise<u32> seen;
  gate.event().on_end([&](const Event&) {
    const u32 word = answer.get(patience)[0];
    rec.reset();
    seen.set_value(word);
  });
  gate.complete();
  EXPECT_EQ(seen.get_future().get(), 42U);
}

TEST_P(Events, BecomeStandardFutures) {
  UserEvent good = start().user_event();
  auto value = to_std_future(answer_behind(good));
  // Shared, so that it outlives the exception, whose reference count ThreadSanitizer cannot see.
  const auto failure = to_std_future(answer_behind(rec->user_event()).event()).share();
  EXPECT_EQ(value.wait_for(a_moment), std::future_status::timeout);
  good.complete();
  EXPECT_EQ(value.get()[0], 42U);
  EXPECT_ERROR(failure.get(), cancelled, "dropped");
}

struct Coroutine {
  struct promise_type {
    Coroutine get_return_object() { return {result.get_future()}; }
    static std::suspend_never initial_suspend() { return {}; }
    static std::suspend_never final_suspend() noexcept { return {}; }
    void return_value(u32 value) { result.set_value(value); }
    void unhandled_exception() { result.set_exception(std::current_exception()); }
    std::promise<u32> result;
  };
  std::shared_future<u32> result;
};

Coroutine first_word(Event event, Future<HostBuffer<u32>> words) {
  co_await event;
  const HostBuffer<u32> host = co_await words;
  co_return host[0];
}

TEST_P(Events, ResumeCoroutines) {
  UserEvent first = start().user_event();
  UserEvent second = rec->user_event();
  const auto answer = answer_behind(second);
  Coroutine waiting = first_word(first.event(), answer);
  first.complete();
  EXPECT_EQ(waiting.result.wait_for(a_moment), std::future_status::timeout);
  second.complete();
  EXPECT_EQ(waiting.result.get(), 42U);
  EXPECT_EQ(first_word({}, answer).result.wait_for(0s), std::future_status::ready);
  Coroutine failing = first_word({}, answer_behind(rec->user_event()));
  EXPECT_ERROR(failing.result.get(), cancelled, "dropped");
}

TEST_P(Events, MakeADescriptorReadable) {
  const auto is_readable = [](const EventDescriptor& descriptor, std::chrono::milliseconds time) {
    pollfd entry{descriptor.get(), POLLIN, 0};
    return poll(&entry, 1, static_cast<int>(time.count())) == 1;
  };
  UserEvent gate = start().user_event();
  const auto answer = answer_behind(gate);
  (void)EventDescriptor(answer.event());  // The next one gets its number.
  const UserEvent unset = rec->user_event();
  const EventDescriptor never(unset.event());
  const EventDescriptor descriptor(answer.event());
  EXPECT_FALSE(is_readable(descriptor, a_moment));
  gate.complete();
  EXPECT_TRUE(is_readable(descriptor, patience));
  EXPECT_TRUE(answer.is_ready());
  EXPECT_TRUE(is_readable(EventDescriptor(answer.event()), 0s));
  const EventDescriptor of_a_failure(rec->user_event().event());
  EXPECT_TRUE(is_readable(of_a_failure, 0s));
  EXPECT_FALSE(is_readable(never, 0s));
}

}  // namespace
}  // namespace gpureco::test
