#include <algorithm>
#include <set>

#include "Standalone/Io/detail/csv/reader.hpp"
#include "Standalone/Io/detail/events/event_list.hpp"
#include "Standalone/Tpc/formats/layout.hpp"
#include "Standalone/Tpc/formats/placement.hpp"
#include "Standalone/Tpc/simulation/random.hpp"
#include "Standalone/Tpc/simulation/simulation.hpp"
#include "test/Standalone/Io/reading.hpp"

namespace gpureco::tpc::app {
namespace {

using io::detail::ReadOptions;
using test::fails_with;
using test::gzipped;
using test::names_of;
using test::repeated;
using ::testing::ElementsAre;
using namespace std::string_literals;

const std::string clean_csv =
    "x,y,z,sector,row\n"
    "83.75,15.8,48.5,0,0\n"
    "-242.5,-40,-3.25,27,151\n";

const Detector& run3() {
  static const Detector preset = tpc::detector("alice-run3");
  return preset;
}

ReadOptions options_for(const Detector& detector) {
  ReadOptions options{layout()};
  options.layout.input = cluster_format(std::make_shared<const Detector>(detector));
  return options;
}

Prepared event_of(const std::string& text, const Detector& detector = run3()) {
  const ReadOptions options = options_for(detector);
  io::detail::CsvReader reader({io::detail::memory_bytes(text), "in.csv"}, options.layout.input,
                               options);
  return prepare_event(reader.read_all(), detector);
}

Prepared event_of(std::span<const Cluster> clusters, const Detector& detector = run3()) {
  return prepare_event({cluster_table(clusters).columns, "in.csv"}, detector);
}

Prepared event_of(const io::Source& source) { return prepare_event(source.read(), run3()); }

std::string bytes_of(std::span<const Cluster> clusters) {
  return {reinterpret_cast<const char*>(clusters.data()), clusters.size_bytes()};
}

std::string bytes_of(const Prepared& event) { return bytes_of(event.clusters.span()); }

std::string utf16(std::string_view ascii, bool little_endian) {
  std::string wide;
  for (const char c : ascii) wide += little_endian ? std::string{c, '\0'} : std::string{'\0', c};
  return wide;
}

std::vector<io::Source> listed(const io::Texts& paths) {
  return io::detail::list_events(paths, options_for(run3()), {});
}

TEST(Csv, ReadsACleanFile) {
  const Cluster expected[] = {{83.75F, 15.8F, 48.5F, 0, 0}, {-242.5F, -40, -3.25F, 27, 151}};
  EXPECT_EQ(bytes_of(event_of(clean_csv)), bytes_of(expected));
}

TEST(Csv, EveryWayOfSavingGivesTheSameClusters) {
  const std::string rows = clean_csv.substr(clean_csv.find('\n') + 1);
  for (const std::string& text : std::vector<std::string>{
           "ROW,Z,note,Sector,Y,X\n0,48.5,a,0,15.8,83.75\n151,-3.25,,27,-40,-242.5\n",
           "x;y;z;sector;row\n83,75;15,8;48,5;0;0\n-242,5;-40;-3,25;27;151\n",
           "x\ty\tz\tnote\n83,75\t15.8\t48.5\ta b\n-242.5\t-40\t-3.25\t\n",
           "  x [cm]   y [cm]\tz [cm]\n  83.75  15.8\t48.5 \n-242.5 -40 -3.25\n",
           "\"x\",\"y\",\"z\"\n\"83,75\",\"15.8\", \"48.5\" \n-242.5,-40,-3.25",
           "note,x,y,z\n\"a, \"\"b\"\"\n# c\",83.75,15.8,48.5\n#2,-242.5,-40,-3.25\n",
           "\xEF\xBB\xBFx,y,z\r\n83.75,15.8,48.5\r\n\r\n,,\r\n-242.5,-40,-3.25\r\n\x1A",
           "x,y,z\r83.75,15.8,48.5\r-242.5,-40,-3.25\r",
           "x_cm, y_cm, z_cm,\ncm,cm,cm,\n+83.75, 1.58D1, 4.85E+01,\n\u2212242.5, -40., -3.25,\n",
           "x,y,z,sector,row\n83.75,15.8,48.5,0.0,00\n-242.5,-40,-3.25,2.7e1,151.000\n",
           "x,y,z,sector\n83.75,15.8,48.5,0\n-242.5,-40,-3.25,9\n",
           "```csv\nx,y,z,sector,row\n83.75,15.8,48.5,,\n#1,2,3,0,0\n-242.5,-40,-3.25,27,\n```\n",
           "x y z\n83.75 15.8 48.5\n#run 12 13\n-242.5 -40 -3.25\n",
           "x,y,z,row\n83.75,15.8,48.5,0\n-242.5,-40,-3.25,151\n",
           "Clusters: x y z in cm\nRun 7\n\n# x, y, z\nx,y,z,sector,row\n# z,y,x\n" + rows +
               "// end\n",
           "# x,y,z,sector,row\n" + rows,
           "# x,y,z,sector,row\n# global x y z coordinates\n# x, y, z in cm\n" + rows,
           "# id x y z\n# x y z in cm\n7 83.75 15.8 48.5\n8 -242.5 -40 -3.25\n",
           "# x y z in cm\n# x y z\n83.75 15.8 48.5 # the first\n-242.5 -40 -3.25\t#2\n",
           "x,y,z,row\n83.75,15.8,48.5,0 # a \"b, c\n-242.5,-40,-3.25,NA\n",
           "\"x\" \"y\" \"z\"\n\"1\" 83.75 15.8 48.5\n\"2\" -242.5 -40 -3.25\n",
           "        x     y     z  row\n0   83.75  15.8  48.5  NaN\n1 -242.5 -40 -3.25 151.0\n",
           "x (err),x,y [cm],z,y/Y0\n1,83.75,15.8,48.5,1\n1,-242.5,-40,-3.25,1\n",
           "x\ty\tz\n83.75 15.8 48.5\n-242.5 -40 -3.25\n",
           "x/F:y/F:z/F\n83.75 15.8 48.5\n-242.5 -40 -3.25\n",
           "x/F:y/F:z/F:sector/I:row/I\n" + rows,
           "\xFF\xFE" + utf16(clean_csv, true),
           "\xFE\xFF" + utf16(clean_csv, false)}) {
    EXPECT_EQ(bytes_of(event_of(text)), bytes_of(event_of(clean_csv))) << text;
  }
}

TEST(Csv, LinesMayStraddleTheReadersChunks) {
  const SimulatedEvent simulated = simulate(run3(), {.particles = 40}, 1);
  for (const std::string line_end : {"\n", "\r\n", "\r"}) {
    std::ostringstream text;
    text.precision(9);
    text << "x,y,z" << line_end;
    for (const Cluster& c : simulated.clusters) text << c.x << ',' << c.y << ',' << c.z << line_end;
    const Prepared expected = event_of(simulated.clusters);
    ASSERT_EQ(expected.clusters.size(), simulated.clusters.size());
    EXPECT_EQ(bytes_of(event_of(text.str())), bytes_of(expected));
    EXPECT_EQ(bytes_of(event_of("\xFF\xFE" + utf16(text.str(), true))), bytes_of(expected));
    EXPECT_THAT([&] { event_of(text.str() + "1,2"); },
                fails_with("in.csv:" + std::to_string(simulated.clusters.size() + 2) + ":"));
  }
}

TEST(Csv, AHeaderAloneIsAnEmptyEvent) { EXPECT_EQ(event_of("x,y,z\n").rows(), 0U); }

TEST(Csv, ErrorsNameTheFileTheLineAndTheCause) {
  for (const auto& [text, message] : std::vector<std::pair<std::string, std::string>>{
           {"", "in.csv: the file is empty"},
           {"83.75,15.8,48.5\n", "in.csv:1: there is no header"},
           {"title\nx,y,sector\n1,2,3\n", "in.csv:2: the header is missing the column 'z'"},
           {"x,y,z,X\n1,2,3,4\n", "in.csv:1: two columns are named 'x'"},
           {"# x y z q t\n# global x y z values\n1 2 3 4 5\n", "could be the header"},
           {"x y z\n83.75 15.8 48.5 1\n", "name every column"},
           {"x,y,z\n83,75,15,48\n", "decimal commas need quotes"},
           {"x,y,z\n1;2;3\n", "in.csv:2: expected numbers"},
           {"x,y,z\nNaN,2,3\n", "in.csv:2: x is 'NaN', not a finite number"},
           {clean_csv + "1,1e99,3,0,0\n", "in.csv:4: y is '1e99', not a finite number"},
           {clean_csv + "1,2,3cm,0,0\n", "in.csv:4: z is '3cm', not a number"},
           {clean_csv + "1,\"2\"0,3,0,0\n", "in.csv:4: y is '\"2\"0', not a number"},
           {clean_csv + "#DIV/0!,2,3,0,0\n", "in.csv:4: x is '#DIV/0!', not a number"},
           {"x,y,z\n#N/A,2,3\n", "in.csv:2: x is '#N/A', not a number"},
           {clean_csv + "1,2,3,0,158\n", "is --detector right? alice-run1 has it"},
           {clean_csv + "1,,3,0,0\n", "in.csv:4: y is empty"},
           {clean_csv + "1,2,3,0,152\n", "in.csv:4: row is '152', but the detector alice-run3 has"},
           {clean_csv + "1,2,3,-1,0\n", "in.csv:4: sector is '-1', but"},
           {clean_csv + "1,2,3,0,1.5\n", "in.csv:4: row is '1.5', not a whole number"},
           {clean_csv + "83.75,15", "in.csv:4: '83.75,15' has 2 of the header's 5 columns"},
           {clean_csv + "83.75,15.8,1,0,", "in.csv:4: row is empty; is the file cut off?"},
           {clean_csv.substr(0, clean_csv.size() - 2), "in.csv:3: the line is cut off"},
           {clean_csv + "83,75,15,8,48,5,0,0\n", "decimal commas need quotes or semicolons"},
           {clean_csv + "1,2,\"3,0,0\n1,2,3,0,0\n", "in.csv:4: a quote opens here"},
           {clean_csv + clean_csv, "in.csv:4: the header stands here again"},
           {"\xFF\xFE" + utf16(clean_csv, true) + "8", "in.csv:4: the UTF-16LE text is damaged"},
           {utf16(clean_csv, true), "UTF-16 without a BOM; save it as UTF-8"},
           {"PK\3\4rest", "zip archive"},
           {"\x7F"
            "ELF\2\1\1\0\0\0"s,
            "not a text file"}}) {
    EXPECT_THAT([&text = text] { event_of(text); }, fails_with(message, "in.csv"));
  }
}

TEST(Csv, RefusesWhatIsPastTheLimitsAlsoInsideGzip) {
  ReadOptions options = options_for(run3());
  options.max_rows = 1000;
  test::ScratchFolder folder;
  const auto read = [&](const std::string& text) {
    return [path = folder.write("big.csv.gz", gzipped(text)), &options] {
      io::detail::list_events(std::array{path}, options, {}).front().read();
    };
  };
  EXPECT_THAT(read(clean_csv + std::string(2 << 20, '1')), fails_with(":4:", "limit of 1 MiB"));
  EXPECT_THAT(read("x,y,z\n" + repeated("85,15,1\n", 2000)), fails_with(":1002:", "limit of 1000"));
  EXPECT_THAT(read("event,x,y,z\n" + repeated("1,85,15,1\n", 2000)), fails_with(":1002:", "limit"));
  EXPECT_THAT(read(clean_csv + std::string(3 << 20, '\n')),
              fails_with("limit", "without clusters"));
  EXPECT_THAT(read(std::string(3 << 20, '\n')), fails_with("big.csv.gz", "no header"));
}

TEST(Csv, GzipIsKnownByItsContentAndMustBeWhole) {
  test::ScratchFolder folder;
  const std::string packed = gzipped(clean_csv);
  const auto load = [&](const std::string& bytes) {
    return event_of(listed({folder.write("event.csv", bytes)}).at(0));
  };
  EXPECT_EQ(bytes_of(load(packed)), bytes_of(event_of(clean_csv)));
  for (std::size_t size = 2; size < packed.size(); ++size) {
    EXPECT_THAT([&] { load(packed.substr(0, size)); }, fails_with("event.csv:", "cut off")) << size;
  }
  std::string damaged = packed;
  damaged[damaged.size() - 6] ^= 1;  // In the checksum.
  EXPECT_THAT([&] { load(damaged); }, fails_with("event.csv:", "damaged"));
}

TEST(Preparation, WhatIsLeftOutShiftsNoId) {
  const Prepared event = event_of(
      "x,y,z\n0,0,0\n83.75,15.8,0\n83.75,15.8,-0\n83.75,15.8,300\n83.75,15.8,2\n83.75,15.8,3\n");
  EXPECT_EQ(event.rows(), 6U);
  ASSERT_EQ(event.clusters.size(), 3U);
  EXPECT_THAT((std::array{event.ids.id_of(0), event.ids.id_of(1), event.ids.id_of(2)}),
              ElementsAre(1, 4, 5));
  EXPECT_EQ(event.warning,
            "in.csv: left out 2 stray clusters off the pad rows and 1 exact duplicate");
}

TEST(Preparation, KeepsTheFirstOfEqualClustersInRandomEvents) {
  Random random(1);
  for (int trial = 0; trial < 50; ++trial) {
    std::vector<Cluster> clusters(random.index(500));
    std::set<float> seen;
    std::vector<u32> firsts;
    for (u32 id = 0; id < clusters.size(); ++id) {
      clusters[id] = {83.75F, 15.8F, static_cast<float>(random.index(250)), 0, 0};
      if (seen.insert(clusters[id].z).second) firsts.push_back(id);
    }
    const Prepared event = event_of(clusters);
    ASSERT_EQ(event.clusters.size(), firsts.size());
    for (u32 i = 0; i < firsts.size(); ++i) {
      ASSERT_EQ(event.ids.id_of(i), firsts[i]);
      ASSERT_EQ(event.clusters[i].z, clusters[firsts[i]].z);
    }
  }
}

TEST(Preparation, RefusesAFileThatMissesThePadRowsWithTheLikelyCause) {
  const auto refusal = [&](const std::string& preset, auto change) {
    std::vector<Cluster> clusters = simulate(run3(), {.particles = 20}, 1).clusters;
    std::ranges::for_each(clusters, change);
    return [=] { event_of(clusters, tpc::detector(preset)); };
  };
  const auto in_millimetres = [](Cluster& c) {
    c = {10 * c.x, 10 * c.y, 10 * c.z, not_given, not_given};
  };
  EXPECT_THAT(refusal("alice-run3", in_millimetres), fails_with("in.csv: ", "millimetres"));
  EXPECT_THAT(refusal("alice-run1", [](Cluster&) {}),
              fails_with("miss the pad rows of alice-run1", "--detector alice-run3"));
  EXPECT_THAT(refusal("alice-run3", [](Cluster& c) { ++c.row; }),
              fails_with("in.csv: ", "rows seem to be counted from 1"));
  EXPECT_THAT(refusal("alice-run3", [](Cluster& c) { c.z += 1000; }),
              fails_with("in.csv: ", "check --detector"));
}

TEST(Preparation, RealEventsLoseNoClusterWithOrWithoutSectorAndRow) {
  GPURECO_NEEDS_SHARED("alice-pp/events");
  const Detector run1 = tpc::detector("alice-run1");
  for (const auto& file :
       std::filesystem::directory_iterator(test::shared_path("alice-pp/events"))) {
    const std::string text = test::read_file(file);
    const Prepared event = event_of(text, run1);
    EXPECT_EQ(event.warning, "");
    EXPECT_EQ(bytes_of(event_of("x,y,z,a,b" + text.substr(text.find('\n')), run1)),
              bytes_of(event));
  }
}

TEST(EventColumn, SplitsAFileWhateverTheOrderOfItsRows) {
  test::ScratchFolder folder;
  const auto entries = listed({folder.write(
      "run.csv",
      "Event,x,y,z\n7,83.75,15.8,48.5\n../a,83.75,15.8,1\n9,nan,0,0\n7.0,-242.5,-40,-3.25\n")});
  ASSERT_THAT(names_of(entries), ElementsAre("run_7", "run_.._a", "run_9"));
  EXPECT_EQ(bytes_of(event_of(entries[0])), bytes_of(event_of(clean_csv)));
  EXPECT_EQ(entries[1].read().rows(), 1U);
  EXPECT_THAT(entries[2].read, fails_with("run.csv:4:", "finite"));
}

TEST(EventColumn, HasOtherNamesWhichGiveWayToItsOwn) {
  test::ScratchFolder folder;
  const auto names = [&](const std::string& header) {
    return names_of(listed({folder.write("a.csv", header + ",x,y,z\n1,3,0,0,0\n2,4,0,0,0\n")}));
  };
  EXPECT_THAT(names("EventID,q"), ElementsAre("a_1", "a_2"));
  EXPECT_THAT(names("event_id,event"), ElementsAre("a_3", "a_4"));
}

TEST(EventList, ATextOfNumbersWithoutAHeaderIsNoReadme) {
  test::ScratchFolder folder;
  folder.write("a.dat", "u v w\n" + repeated("83.75 15.8 48.5\n", 20));
  folder.write("b.csv", clean_csv);
  const auto entries = listed({folder.path()});
  ASSERT_THAT(names_of(entries), ElementsAre("a", "b"));
  EXPECT_THAT(entries[0].read, fails_with("a.dat:1: there is no header"));
}

TEST(EventList, AFolderGivesItsTablesInNaturalOrder) {
  test::ScratchFolder folder;
  for (const char* name :
       {"e10.csv", "e2.CSV", "e3.txt", "e2.tracks.csv", "._e2.csv", "truth/e.csv"}) {
    folder.write(name, clean_csv);
  }
  folder.write("e4.tsv.gz", gzipped(clean_csv));
  folder.write("README.txt", "These are events.\n");
  EXPECT_THAT(names_of(listed({folder.path()})), ElementsAre("e2", "e3", "e4", "e10"));
}

TEST(EventList, NoTwoEventsShareAName) {
  test::ScratchFolder folder;
  const auto entries =
      listed({folder.write("a/e.csv", clean_csv), folder.write("b/e.csv", clean_csv),
              folder.write("b/e-2.csv", clean_csv)});
  EXPECT_THAT(names_of(entries), ElementsAre("e", "e-3", "e-2"));
}

TEST(EventList, WhatCannotBeReadIsListedWithItsError) {
  test::ScratchFolder folder;
  const auto entries = listed({folder.path("absent.csv"), folder.path()});
  ASSERT_EQ(entries.size(), 2U);
  EXPECT_THAT(entries[0].read, fails_with("absent.csv", "No such file"));
  EXPECT_THAT(entries[1].read, fails_with(folder.path(), "holds no events"));
}

}  // namespace
}  // namespace gpureco::tpc::app
