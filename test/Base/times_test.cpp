// A device's timestamps on the host's clock.
#include <random>

#include "Base/detail/device/timers.hpp"
#include "test/Base/fixture.hpp"

namespace gpureco::test {
namespace {

constexpr Clock::time_point first_enqueued(1h);
constexpr Clock::time_point last_noticed = first_enqueued + 1ms;

/// Of 10 us each, 5 us apart and four to a step. The host has seen them all end at once.
std::vector<detail::TimedCommand> twenty_commands(std::array<detail::TimerId, 2> steps = {}) {
  std::vector<detail::TimedCommand> commands;
  for (u64 i = 0, start = 123'456'789; i < 20; ++i, start += 15'000) {
    const TimeSpan on_host{i == 0 ? first_enqueued : last_noticed, last_noticed};
    commands.push_back(
        {detail::Timers::fill, steps[i / 4 % 2], 0, on_host, {{start, start + 10'000}}});
  }
  return commands;
}

TEST(DeviceTimes, KeepTheirLengthsAndGaps) {
  auto commands = twenty_commands();
  detail::move_to_host_clock(commands);
  for (int i = 0; i < 20; ++i) {
    EXPECT_EQ(commands[i].time.end, last_noticed - (19 - i) * 15us);
    EXPECT_EQ(commands[i].time.start, commands[i].time.end - 10us);
  }
}

TEST(DeviceTimes, ThatAreMissingOrWildSpoilNoOthers) {
  using Times = std::optional<backend::DeviceTimes>;
  for (const Times odd : {Times(), Times({0, 0}), Times({9, 1}), Times({1, u64{1} << 40}),
                          Times({~u64{0} - 1, ~u64{0}})}) {
    auto commands = twenty_commands();
    commands[7].device_times = odd;
    detail::move_to_host_clock(commands);
    for (int i = 0; i < 20; ++i) {
      const auto length = commands[i].time.end - commands[i].time.start;
      EXPECT_TRUE(i == 7 ? length >= 0us && length <= 20us : length == 10us) << i;
    }
  }
}

TEST(DeviceTimes, OfAnyValueAreInOrderAndSumToNoMoreThanTheWhole) {
  std::mt19937_64 random(1);
  for (int trial = 0; trial < 500; ++trial) {
    detail::Timers timers(0);
    auto commands = twenty_commands(
        {timers.timer(TimerKind::step, "chain", "a"), timers.timer(TimerKind::step, "chain", "b")});
    for (auto& command : commands) {
      auto& [start, end] = *command.device_times;
      if (random() % 4 == 0) (random() % 2 == 0 ? start : end) ^= random() >> random() % 64;
      if (random() % 8 == 0) command.device_times.reset();
    }
    detail::move_to_host_clock(commands);
    Clock::time_point before = first_enqueued;
    for (const auto& command : commands) {
      ASSERT_TRUE(before <= command.time.start && command.time.start <= command.time.end);
      before = command.time.end;
    }
    ASSERT_LE(before, last_noticed);
    timers.add(commands, 0);
    const std::vector<Timer> totals = timers.totals();
    ASSERT_LE(totals.at(1).total + totals.at(2).total, before - commands.front().time.start);
  }
}

}  // namespace
}  // namespace gpureco::test
