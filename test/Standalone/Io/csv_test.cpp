// The table reader on formats of no detector. Tpc/formats_test.cpp has the many forms of a file.
#include <cmath>
#include <random>

#include "Standalone/Io/detail/csv/spool.hpp"
#include "Standalone/Io/detail/csv/writer.hpp"
#include "Standalone/Io/detail/events/event_list.hpp"
#include "test/Standalone/Io/reading.hpp"

namespace gpureco::io::detail {
namespace {

using test::fails_with;
using test::gzipped;
using test::names_of;
using test::repeated;
using ::testing::ElementsAre;
using ::testing::HasSubstr;
using ::testing::IsEmpty;

const TableFormat pixels = {"pixels",
                            {{"module", Type::u16}, {.name = "u", .type = Type::i32, .high = 99}}};

class Tables : public ::testing::Test {
 protected:
  Table read(const std::string& text, const TableFormat& format = pixels) {
    return read_csv(folder.write("in.csv", text), format);
  }

  std::vector<Source> listed(const std::string& path, const std::string& event_column = "") {
    warnings.clear();
    return list_events(
        std::array{path}, {.layout = {pixels, {"hits", {}}}, .event_column = event_column},
        Logger(LogLevel::warning,
               [this](LogLevel, std::string_view text) { warnings.emplace_back(text); }));
  }

  /// Two blocks of 20 rows, which begin with these cells.
  std::vector<Source> two_blocks(const std::string& names, const std::string& first,
                                 const std::string& second, const std::string& event_column = "") {
    const std::string rows = repeated(first + ",1,2\n", 20) + repeated(second + ",3,4\n", 20);
    return listed(folder.write("a.csv", names + ",module,u\n" + rows), event_column);
  }

  test::ScratchFolder folder;
  Texts warnings;
};

TEST_F(Tables, TwoColumnsAreReadAsPeopleSaveThem) {
  for (const char* text :
       {"module,u\n1,-2\n3,4\n", "Run 7\nU;note;Module\r\n-2,0;a;1\r\n+4;;3",
        "# module u\n 1  -2\n\n 3   4 # last\n", "module,u\n[1],[pitch]\n1,-2\n3,4\n"}) {
    EXPECT_EQ(csv_text(read(text)), "module,u\n1,-2\n3,4\n") << text;
  }
}

TEST_F(Tables, AValueMustSuitItsTypeAndRange) {
  for (const auto& [text, message] : std::vector<std::pair<std::string, std::string>>{
           {"module,u\n65536,1\n", "in.csv:2: module is '65536', not from 0 to 65535"},
           {"module,u\n-1,1\n", "module is '-1', not from 0"},
           {"module,u\n1,100\n", "u is '100', not from -2147483648 to 99"},
           {"module,u\n1,0.5\n", "u is '0.5', not a whole number"},
           {"module,u\n1,NaN\n", "u is 'NaN', not a whole number"},
           {"module,u\n1,\n", "u is empty"},
           {"1,2\n", "a line above the pixels must name 'module' and 'u'"}}) {
    EXPECT_THAT(([&, &text = text] { read(text); }), fails_with(message));
  }
}

TEST_F(Tables, ARowKnowsItsLine) {
  const Table table = read("title\nmodule,u\n1,2\n\n# note\n3,4\n5,6\n");
  EXPECT_THAT([&] { table.fail(0, "bad"); }, fails_with("in.csv:3: bad"));
  EXPECT_THAT([&] { table.fail(2, "bad"); }, fails_with("in.csv:7: bad"));
}

TEST_F(Tables, EveryTypeComesBackFromAFileAndFromTheSpool) {
  const Table table{{{"a", std::vector{0.1F, -3e38F}},
                     {"b", std::vector{0.1, 5e-324}},
                     {"c", std::vector<std::uint16_t>{0, 65535}},
                     {"d", std::vector{-2147483647 - 1, 7}},
                     {"e", std::vector{4294967295U, 0U}},
                     {"f", std::vector<std::int64_t>{(1LL << 62) + 1, -1}},
                     {"g", Texts{"=1+1", "a,\"b\"\nc"}},
                     {"h", Lists{{1, -2, 3}, {0, 3}}}}};
  TableFormat format{"things", {}};
  for (const Column& column : table.columns) {
    format.columns.push_back({column.name, static_cast<Type>(column.values.index())});
  }
  write_csv(folder.path("out.csv"), table);
  std::string text = test::read_file(folder.path("out.csv"));
  EXPECT_EQ(csv_fingerprint(table), fingerprint_of(text));
  text = "event," + text.insert(text.find("\n0.1") + 1, "1,");
  text.insert(text.find("\n-3e") + 1, "1,");
  const Source spooled =
      list_events(std::array{folder.write("in.csv", text)}, {.layout = {format, {}}}, {}).at(0);
  for (const Table& back : {read_csv(folder.path("out.csv"), format), spooled.read()}) {
    for (std::size_t i = 0; i < table.columns.size(); ++i) {
      EXPECT_TRUE(back.columns.at(i).values == table.columns[i].values) << i;
    }
  }
}

TEST_F(Tables, ARowOfNaNIsNotLost) {
  const std::string text = csv_text({{{"q", std::vector{1.5F, std::nanf(""), 2.5F}}}});
  EXPECT_EQ(text, "q\n1.5\nnan\n2.5\n");
  EXPECT_EQ(csv_text(read(text, {"charges", {{.name = "q", .optional = true}}})), text);
}

TEST_F(Tables, EventsKeepTheirOrderThroughTheTemporaryFile) {
  Table row{{{"id", std::vector<int>()}}};
  Spool spool(row, /*most_in_memory=*/28);
  std::array<std::vector<int>, 3> expected;
  std::mt19937 random(1);
  for (int id = 0; id < 100; ++id) {
    const std::size_t event = id < 3 ? id : random() % 3;
    expected[event].push_back(id);
    row.columns[0].values = std::vector{id};
    EXPECT_EQ(spool.take(event, row), expected[event].size());
  }
  for (std::size_t event = 0; event < expected.size(); ++event) {
    EXPECT_TRUE(std::ranges::equal(spool.rows_of(event).get<int>("id"), expected[event]));
  }
}

TEST_F(Tables, EveryGzipMemberCountsAndOnlyZerosMayFollow) {
  const std::string first = gzipped("module,u\n1,2\n");
  const std::string second = gzipped("3,4\n");
  const std::string zeros(40'000, '\0');
  EXPECT_EQ(csv_text(read(first + gzipped("") + second + zeros)), "module,u\n1,2\n3,4\n");
  for (const std::string& rest : {"X" + second.substr(1), '\0' + second.substr(1), zeros + second,
                                  second.substr(0, 1), std::string("3,4\n")}) {
    EXPECT_THAT([&] { read(first + rest); }, fails_with("in.csv:", "the gzip stream is"));
  }
}

TEST_F(Tables, EventsAreToldApartByAnyUsualName) {
  for (const char* name :
       {"entry", "ev", "fEventID", "event_index", "Event Num", "evt_no", "iEvt"}) {
    const std::vector<Source> events = two_blocks(name, "0", "1");
    ASSERT_THAT(names_of(events), ElementsAre("a_0", "a_1")) << name;
    EXPECT_EQ(csv_text(events[1].read()), "module,u\n" + repeated("3,4\n", 20));
    EXPECT_THAT(warnings, IsEmpty());
  }
}

TEST_F(Tables, AnEntryThatNumbersTheRowsIsNoEvent) {
  const std::string text = "entry,module,u\n0,1,2\n1,1,2\n2,1,2\n";
  EXPECT_EQ(listed(folder.write("a.csv", text)).at(0).read().rows(), 3U);
}

TEST_F(Tables, RunAndEventCountTogether) {
  EXPECT_THAT(names_of(two_blocks("event,run", "1,100", "1,101")),
              ElementsAre("a_100_1", "a_101_1"));
  EXPECT_THAT(names_of(two_blocks("run,event", "100,1", "101,2")), ElementsAre("a_1", "a_2"));
}

TEST_F(Tables, AnOptionNamesTheEventsColumns) {
  EXPECT_THAT(names_of(two_blocks("Orbit,bc", "7,1", "8,1", "orbit, bc")),
              ElementsAre("a_7_1", "a_8_1"));
  EXPECT_EQ(two_blocks("event", "1", "2", "none").at(0).read().rows(), 40U);
  EXPECT_THAT(warnings, IsEmpty());
  EXPECT_THAT(two_blocks("event", "1", "2", "bc").at(0).read, fails_with("a.csv", "names 'bc'"));
}

TEST_F(Tables, AnUnusedColumnThatCutsAnEventIntoBlocksGetsOneWarning) {
  const Source merged = two_blocks("trigger", "7", "8").at(0);
  EXPECT_EQ(merged.read().rows() + merged.read().rows(), 80U);
  EXPECT_THAT(warnings, ElementsAre(HasSubstr("'trigger' cuts the rows into 2 blocks")));
  two_blocks("file,event", "a,1", "b,1");
  EXPECT_THAT(warnings, ElementsAre(HasSubstr("'file' cuts")));
  two_blocks("file,event", "a,1", "b,2");
  EXPECT_THAT(warnings, IsEmpty());
  listed(folder.write("a.csv", "side,module,u\n" + repeated("A,1,2\nC,1,2\n", 20))).at(0).read();
  EXPECT_THAT(warnings, IsEmpty());
}

TEST_F(Tables, WhatAFolderHoldsBesideItsEventsIsNamed) {
  for (const char* name : {"a.csv", "a.hits.csv", "b.csv.xz", "c.root", "README.md", ".hidden"}) {
    folder.write(name, "module,u\n");
  }
  EXPECT_THAT(names_of(listed(folder.path())), ElementsAre("a"));
  EXPECT_THAT(warnings, ElementsAre(::testing::ContainsRegex("over [^ ]*b.csv.xz, [^ ]*c.root;")));
}

}  // namespace
}  // namespace gpureco::io::detail
