// The decisions of a run, without a device.
#include <gmock/gmock.h>

#include <thread>

#include "Standalone/Io/detail/bytes/output_file.hpp"
#include "Standalone/Runner/detail/cli/command_line.hpp"
#include "Standalone/Runner/detail/commands/help.hpp"
#include "Standalone/Runner/detail/process/progress.hpp"
#include "Standalone/Runner/detail/run/recorder.hpp"
#include "Standalone/Runner/detail/run/schedule.hpp"
#include "Standalone/Runner/detail/run/tuning.hpp"
#include "Standalone/Tpc/settings.hpp"
#include "Standalone/Tpc/workflow.hpp"
#include "test/support/environment.hpp"

namespace gpureco::runner::detail {
namespace {

using io::detail::OutputFile, io::detail::prepare_outputs, io::detail::write_file;
using ::testing::ElementsAre;
using ::testing::Field;
using ::testing::HasSubstr;
using ::testing::ThrowsMessage;
using namespace std::chrono_literals;

std::ptrdiff_t files_in(const test::ScratchFolder& folder) {
  return std::distance(std::filesystem::directory_iterator(folder.path()), {});
}

TEST(OutputFile, ReplacesTheOldFileOnlyWhenItIsWhole) {
  test::ScratchFolder folder;
  const std::string path = folder.write("out.csv", "old");
  {
    OutputFile abandoned(path);
    abandoned.write(std::string(1 << 20, 'x'));
  }
  EXPECT_EQ(test::read_file(path), "old");
  write_file(path, "new");
  EXPECT_EQ(test::read_file(path), "new");
  EXPECT_EQ(files_in(folder), 1);
}

TEST(OutputFile, NeverTakesThePlaceOfAnInputUnderAnyName) {
  test::ScratchFolder folder;
  const std::array inputs = {folder.write("in.csv", "x,y,z\n")};
  std::filesystem::create_symlink(inputs[0], folder.path("link"));
  for (const char* name : {"in.csv", "new/../in.csv", "link"}) {
    EXPECT_THAT([&] { prepare_outputs(std::array{folder.path(name)}, inputs); },
                ThrowsMessage<Error>(HasSubstr("would overwrite the input")));
  }
  EXPECT_THAT(
      [&] {
        prepare_outputs(std::array{folder.path("a"), folder.path("./a")}, inputs);
      },
      ThrowsMessage<Error>(HasSubstr("two outputs")));
  EXPECT_THAT([&] { prepare_outputs(std::array{folder.path("in.csv/a")}, inputs); },
              ThrowsMessage<Error>(HasSubstr("Not a directory")));
}

auto has_status(Status status) { return Field(&EventRecord::status, status); }

void settle_well(Recorder& recorder, std::size_t event) {
  recorder.settle(event, [](EventRecord& record) { record.status = Status::ok; });
}

TEST(Recorder, AccountsForEveryEventWhenTheDeviceIsLost) {
  Recorder recorder(std::vector<io::Source>(3));
  settle_well(recorder, 0);
  recorder.start(1, {}, "opencl");
  recorder.stop("blocked");
  const RunReport report = recorder.close(/*device_lost=*/true).value();
  EXPECT_THAT(report.events, ElementsAre(has_status(Status::ok), has_status(Status::failed),
                                         has_status(Status::skipped)));
  EXPECT_EQ(report.events[2].error, "not run: blocked");
  recorder.settle(1, [](EventRecord&) { ADD_FAILURE() << "wrote a file that the report lacks"; });
  EXPECT_FALSE(recorder.close(true));
}

TEST(Recorder, ClosingWaitsForAFileThatIsBeingWritten) {
  Recorder recorder(std::vector<io::Source>(1));
  std::optional<RunReport> report;
  std::thread closer;
  recorder.settle(0, [&](EventRecord& record) {
    closer = std::thread([&] { report = recorder.close(true); });
    while (!recorder.is_stopped()) std::this_thread::yield();
    record.status = Status::ok;
  });
  closer.join();
  EXPECT_THAT(report.value().events, ElementsAre(has_status(Status::ok)));
}

TEST(RunReport, TheExitCodeTellsUnreadableInputFromFailedEvents) {
  EventRecord ok;
  ok.status = Status::ok;
  EventRecord unreadable;
  unreadable.status = Status::failed;
  unreadable.unreadable = true;
  EXPECT_EQ(exit_code_of(std::array{ok, ok}), ExitCode::done);
  EXPECT_EQ(exit_code_of(std::array{ok, unreadable}), ExitCode::events_failed);
  EXPECT_EQ(exit_code_of(std::array{ok, EventRecord()}), ExitCode::events_failed);
  EXPECT_EQ(exit_code_of(std::array{unreadable, unreadable}), ExitCode::bad_usage);
}

TEST(RunReport, CreditsEachDeviceWithItsEvents) {
  const DeviceInfo card{"opencl", "0", "card", {}, 0, {}, ""};
  const DeviceInfo twin{"opencl", "1", "card", {}, 0, {}, ""};
  const DeviceInfo processor{"cpu", "0", "processor", {}, 0, {}, ""};
  RunReport report;
  report.ranks.resize(3);
  for (RankReport& rank : report.ranks) rank.device.all = {{"", card, ""}};
  report.ranks[1].device.all = {{"", card, "", 0, true}, {"", processor, "", 0, false, true}};
  report.ranks[2].device.all.push_back({"", twin, ""});
  report.ranks[2].host = "other";
  for (const auto& [rank, device] : {std::pair(0, card),
                                     {1, card},
                                     {1, processor},
                                     {2, twin},
                                     {2, card},
                                     {2, twin},
                                     {2, card}}) {
    EventRecord& event = report.events.emplace_back();
    event.status = Status::ok;
    event.rank = rank;
    event.backend = device.backend;
    event.device_id = device.id;
  }
  report.events.back().status = Status::failed;
  std::vector<std::tuple<std::string, std::size_t, bool, bool>> shares;
  for (const DeviceShare& s : devices_of(report)) {
    shares.emplace_back(s.host + s.device.name, s.events, s.has_failed, s.is_fallback);
  }
  EXPECT_THAT(shares, ElementsAre(std::tuple("card", 2, true, false),
                                  std::tuple("processor", 1, false, true),
                                  std::tuple("othercard", 1, false, false),
                                  std::tuple("othercard", 2, false, false)));
}

TEST(Warnings, AFloodCrowdsOutNeitherOtherKindsNorTheLast) {
  WarningLog log;
  log.add(LogLevel::info, "no warning");
  for (int i = 0; i < 1000; ++i)
    log.add(LogLevel::warning, "event" + std::to_string(i) + " is odd");
  EXPECT_EQ(log.all().kept.size(), Warnings::most_alike);
  for (char first = 'a'; first < 'u'; ++first) {
    for (char second = 'a'; second < 'u'; ++second) {
      log.add(LogLevel::error, std::string{first, second});
    }
  }
  log.add(LogLevel::warning, "the last");
  const Warnings warnings = log.take();
  ASSERT_EQ(warnings.kept.size(), Warnings::most);
  EXPECT_EQ(warnings.left_out, 1000 + 20 * 20 + 1 - Warnings::most);
  EXPECT_EQ(warnings.kept.front().text, "event0 is odd");
  EXPECT_EQ(warnings.kept.back().text, "the last");
  EXPECT_TRUE(log.all().kept.empty());
}

TEST(RunReport, PercentilesInterpolate) {
  EXPECT_EQ(percentile({5, 1, 3}, 50), 3);
  EXPECT_EQ(percentile({4, 1, 2, 9}, 50), 3);
  EXPECT_EQ(percentile({4, 1, 2, 9}, 100), 9);
  EXPECT_EQ(percentile({7}, 99), 7);
}

TEST(Schedule, ATimedRunGoesRoundItsEvents) {
  const Schedule endless = round_until(2, Clock::time_point::max());
  EXPECT_THAT((std::array{*endless(), *endless(), *endless()}),
              ElementsAre(Turn{0, false}, Turn{1, false}, Turn{0, true}));
  const Schedule over = round_until(2, Clock::time_point::min());
  EXPECT_TRUE(over());
  EXPECT_FALSE(over());
}

TEST(Progress, ShowsTheRateAndTheTimeLeft) {
  EXPECT_EQ(progress_line({.done = 25, .total = 100, .elapsed = 50}, 8),
            "[##      ] 25/100 events, 0.5 events/s, 2:30 left");
  EXPECT_EQ(progress_line({.total = 1, .elapsed = 10, .under_way = 0.25}, 4),
            "[#   ] 0/1 events, 0.025 events/s, 0:30 left");
  EXPECT_EQ(progress_line({.done = 30, .total = 2, .elapsed = 3, .duration = 3604}, 0),
            "30 events, 10.0 events/s, 1:00:01 left");
}

TEST(StallDetector, TellsABlockedCallFromALongBuild) {
  const Clock::time_point start;
  StallDetector stall;
  stall.restart(start, 0s);
  EXPECT_FALSE(stall.has_stalled(start + 100s, 50s, 10s));
  EXPECT_FALSE(stall.has_stalled(start + 109s, 50.01s, 10s));
  EXPECT_TRUE(stall.has_stalled(start + 110s, 50.02s, 10s));
}

TEST(Tuning, KeepsTheDefaultUnlessAnotherShapeIsClearlyFaster) {
  EXPECT_EQ(best_candidate(std::array{1.0, 0.99, 1.2}), 0U);
  EXPECT_EQ(best_candidate(std::array{1.0, 0.9, 0.7}), 2U);
}

const Program& tracker() {
  static const Program program(tpc::app::Workflow::description(), nullptr);
  return program;
}

TEST(CommandLine, OptionsOverrideFilesWhereverTheyStand) {
  test::ScratchFolder folder;
  const std::string file = folder.write("a.ini", "[run]\nruns = 2\nwarmup = 3\n");
  const CommandLine line = parse_command_line(
      tracker(),
      {"run", "--runs", "4", "a.csv", "--bz", "-0.2", "--config", file, "-n5", "-", "-q"});
  EXPECT_THAT(line.words, ElementsAre("run", "a.csv", "-"));
  EXPECT_EQ(line.settings.integer(option::runs), 4);
  EXPECT_EQ(line.settings.integer(option::warmup), 3);
  EXPECT_EQ(line.settings.integer(option::count), 5);
  EXPECT_TRUE(line.settings.flag(option::quiet));
  EXPECT_EQ(tpc::app::field_of(line.settings), -0.2);
}

TEST(CommandLine, ErrorsNameTheOption) {
  for (const auto& [argument, message] : std::vector<std::pair<std::string, std::string>>{
           {"--thread=2", "the nearest is --threads"},
           {"--memSize=9", "O2's benchmark, give --memory"},
           {"--runs=0", "--runs"},
           {"--json", "--json"},
           {"--set=run.rusn=1", "run.runs"}}) {
    EXPECT_THAT(
        [&argument = argument] {
          parse_command_line(tracker(), {"run", argument});
        },
        ThrowsMessage<Error>(HasSubstr(message)));
  }
}

TEST(Help, FitsAScreenAndHasAnExample) {
  for (const Command& command : commands_of(tracker())) {
    std::istringstream help(command_help(tracker(), command));
    int lines = 0;
    for (std::string line; std::getline(help, line); ++lines) EXPECT_LE(line.size(), 80U) << line;
    EXPECT_LE(lines, 24) << command.name;
    EXPECT_THAT(help.str(), HasSubstr("Example:\n  gpureco " + std::string(command.name)));
  }
}

TEST(Settings, TheStatedLimitIsTheOneInForce) {
  EXPECT_EQ(tracker().read_options({}, nullptr).max_rows,
            tpc::app::simulation_options({}).max_clusters);
}

}  // namespace
}  // namespace gpureco::runner::detail
