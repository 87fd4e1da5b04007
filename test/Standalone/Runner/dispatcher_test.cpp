// The decisions of a job of several ranks, without MPI.
#include "Standalone/Runner/detail/ranks/dispatcher.hpp"

#include <gtest/gtest.h>

#include "Standalone/Runner/detail/ranks/launch.hpp"

namespace gpureco::runner::detail {
namespace {

using Answers = Dispatcher::Answers;

class Dispatch : public testing::Test {
 protected:
  void start(DispatchRules rules) { dispatcher_.emplace(entries_, rules, Logger()); }

  /// The rank has ended this event well, if it names one, and asks for the next.
  Answers ask(int rank, std::optional<std::size_t> ended = {}) {
    Request request;
    EventRecord record;
    record.status = Status::ok;
    if (ended) request.ended.push_back({*ended, "", true, record});
    dispatcher_->take(rank, decode_request(encode(request)));
    return dispatcher_->answers();
  }

  void leave(int rank, const std::string& reason = "") {
    Request request;
    request.is_final = true;
    request.final_report.report.stop_reason = reason;
    request.final_report.report.device.timers = {{TimerKind::kernel, "fit", 2}};
    dispatcher_->take(rank, decode_request(encode(request)));
  }

  std::vector<io::Source> entries_{4};
  std::optional<Dispatcher> dispatcher_;
};

TEST_F(Dispatch, AllStartTogetherAndThenAFreeRankGetsTheNextEvent) {
  start({.ranks = 2});
  EXPECT_EQ(ask(1), Answers());
  EXPECT_EQ(ask(0), (Answers{{0, Turn{0}}, {1, Turn{1}}}));
  EXPECT_EQ(ask(1, 1), (Answers{{1, Turn{2}}}));
  EXPECT_EQ(ask(1, 2), (Answers{{1, Turn{3}}}));
  EXPECT_EQ(ask(1, 3), (Answers{{1, std::nullopt}}));
  leave(1);
  EXPECT_FALSE(dispatcher_->is_over());
  ask(0, 0);
  leave(0);
  ASSERT_TRUE(dispatcher_->is_over());
  const RunReport report = dispatcher_->close();
  EXPECT_EQ(totals_of(report).ok, 4U);
  EXPECT_EQ(report.events[3].rank, 1);
  ASSERT_EQ(report.device.timers.size(), 1U);
  EXPECT_EQ(report.device.timers[0].calls, 4U);
}

TEST_F(Dispatch, OnlyASilentRankIsLostAndItsEventFails) {
  start({.ranks = 3, .outlives_a_rank = true, .silent_ticks = 2});
  for (const int rank : {0, 1, 2}) ask(rank);
  for (int tick = 0; tick < 3; ++tick) {
    EXPECT_FALSE(dispatcher_->has_lost_a_rank());
    dispatcher_->tick();
    EXPECT_TRUE(dispatcher_->hear_from(1));
  }
  EXPECT_FALSE(dispatcher_->hear_from(2));
  EXPECT_EQ(ask(1, 1), (Answers{{1, Turn{3}}}));
  EXPECT_EQ(dispatcher_->close().events[2].status, Status::failed);
}

TEST_F(Dispatch, TheJobStopsWithItsLastDevice) {
  start({.ranks = 2, .outlives_a_rank = true});
  leave(1, "no device");
  EXPECT_EQ(ask(0), (Answers{{0, Turn{0}}}));
  leave(0, "stuck");
  const RunReport report = dispatcher_->close();
  EXPECT_EQ(totals_of(report).skipped, 4U);
  EXPECT_EQ(report.events[3].error, "not run: rank 0: stuck");
}

TEST(Ranks, ACutOffMessageIsRefused) {
  Request request;
  request.shares = {"tally"};
  const std::string bytes = encode(request);
  EXPECT_EQ(decode_request(bytes).shares, request.shares);
  for (std::size_t size = 0; size < bytes.size(); ++size) {
    EXPECT_THROW(decode_request(bytes.substr(0, size)), Error);
  }
}

TEST(Ranks, ANodesRanksTakeTurnsAtItsDevicesAndShareItsCores) {
  EXPECT_EQ(turn_of({.rank = 7, .rank_on_node = 2, .ranks_on_node = 4}), 2U);
  EXPECT_FALSE(turn_of({.rank = 7, .ranks_on_node = 1}));
  EXPECT_EQ(threads_for({.ranks_on_node = 4}, 64, 64), 16U);
  EXPECT_EQ(threads_for({.ranks_on_node = 4}, 64, 8), 8U);
  EXPECT_EQ(threads_for({.ranks_on_node = 4}, 2, 2), 1U);
}

}  // namespace
}  // namespace gpureco::runner::detail
