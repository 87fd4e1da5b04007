#include "Kernels/Tpc/detector.hpp"

#include <gmock/gmock.h>

#include <algorithm>
#include <limits>

#include "test/support/environment.hpp"

namespace gpureco::tpc {
namespace {

using ::testing::AllOf;
using ::testing::HasSubstr;
using ::testing::ThrowsMessage;

std::string run3_text() {
  return test::read_file(test::source_path("config/detectors/alice-run3.ini"));
}

std::string replace_all(std::string text, const std::string& from, const std::string& to) {
  for (std::size_t at = 0; (at = text.find(from, at)) != std::string::npos; at += to.size()) {
    text.replace(at, from.size(), to);
  }
  return text;
}

Detector detector_from_text(const std::string& text) {
  test::ScratchFolder folder;
  return detector(folder.write("mine.ini", text));
}

bool same_pad_row(const PadRow& a, const PadRow& b) {
  return a.x == b.x && a.pad_length == b.pad_length && a.pad_width == b.pad_width &&
         a.pads == b.pads;
}

std::vector<PadRow> shared_pad_rows(const std::string& preset) {
  std::istringstream table(test::read_file(test::shared_path("detectors/" + preset + ".csv")));
  table.ignore(std::numeric_limits<std::streamsize>::max(), '\n');
  std::vector<PadRow> rows;
  unsigned index = 0;
  char comma = 0;
  for (PadRow r; table >> index >> comma >> r.x >> comma >> r.pad_length >> comma >> r.pad_width >>
                 comma >> r.pads;) {
    rows.push_back(r);
  }
  return rows;
}

TEST(DetectorPresets, HaveTheRowsOfTheReferenceTables) {
  GPURECO_NEEDS_SHARED("detectors");
  for (const std::string preset : {"alice-run1", "alice-run3"}) {
    EXPECT_TRUE(std::ranges::equal(detector(preset).rows, shared_pad_rows(preset), same_pad_row))
        << preset;
  }
}

TEST(DetectorPresets, DescribeTheAliceTpc) {
  const Detector run3 = detector("alice-run3");
  EXPECT_EQ(run3.name, "alice-run3");
  EXPECT_EQ(run3.sectors, 18U);
  EXPECT_EQ(run3.first_sector_angle, 10);
  EXPECT_EQ(run3.drift_length, 250);
  EXPECT_EQ(run3.rows.size(), 152U);
  EXPECT_EQ(detector("alice-run1").rows.size(), 159U);
  EXPECT_NO_THROW(validate(run3));
}

TEST(DetectorFile, ReadsTheSameHoweverItWasSaved) {
  const std::string clean = run3_text();
  const std::size_t table = clean.find("[rows]");
  const std::string semicolons =
      clean.substr(0, table) + replace_all(replace_all(clean.substr(table), ",", ";"), ".", ",");
  std::string utf16 = "\xFF\xFE";
  for (const char c : clean) utf16 += {c, '\0'};
  for (const std::string& text :
       {clean, "\xEF\xBB\xBF" + replace_all(clean, "\n", "\r\n"), replace_all(clean, ",", "\t"),
        semicolons, replace_all(semicolons, ";", " ; "), utf16,
        replace_all(clean, "\n", " ; a note, 1\n"), replace_all(clean, "\n", "#a note\n"),
        replace_all(replace_all(clean, ",", " "), "\n", " ; a note\r")}) {
    EXPECT_EQ(detector_from_text(text).name, "alice-run3");
    EXPECT_EQ(detector_from_text(text).gas.z_over_a, 0.497F);
    EXPECT_TRUE(std::ranges::equal(detector_from_text(text).rows, detector("alice-run3").rows,
                                   same_pad_row));
  }
}

TEST(DetectorFile, ErrorsNameTheFileTheLineAndTheCause) {
  struct Case {
    std::string from, to, cause;
  };
  const std::string clean = run3_text();
  for (const Case& c :
       std::vector<Case>{{"sectors = 18", "sectors = 65", "from 3 to 64"},
                         {"sectors = 18", "sectors = 18.5", "not a whole number"},
                         {"drift_length = 250", "drift_length = nan", "drift_length is nan"},
                         {"drift_length = 250", "drift_length 250", "expected 'key = value'"},
                         {"drift_length = 250", "drift = 250", "unknown key 'drift'"},
                         {"drift_length = 250", "sectors = 18", "given twice"},
                         {"radiation_length = 28800", "radiation_length = 28,800", "no comma"},
                         {"\n1,85.975,", "\n1,85,", "from the inside outward"},
                         {"\n1,85.975,", "\n2,85.975,", "this is row 1"},
                         {"\n1,85.975,", "\n1,", "4 values"},
                         {",pads", ",count", "column 'pads'"}}) {
    const std::string before = clean.substr(0, clean.find(c.from) + 1);
    const std::string place = "mine.ini:" + std::to_string(std::ranges::count(before, '\n') + 1);
    EXPECT_THAT([&] { detector_from_text(replace_all(clean, c.from, c.to)); },
                ThrowsMessage<std::exception>(AllOf(HasSubstr(place + ":"), HasSubstr(c.cause))));
  }
}

TEST(DetectorFile, MustBeComplete) {
  const std::string clean = run3_text();
  EXPECT_THAT([&] { detector_from_text(replace_all(clean, "z_over_a", "#")); },
              ThrowsMessage<std::exception>(HasSubstr("'gas.z_over_a' is missing")));
  EXPECT_THAT([&] { detector_from_text(clean.substr(0, clean.find("\n15,"))); },
              ThrowsMessage<std::exception>(HasSubstr("the number of rows is 15")));
}

TEST(DetectorFile, AnUnknownNameListsThePresets) {
  EXPECT_THAT([] { detector("alice-run2"); },
              ThrowsMessage<std::exception>(HasSubstr("alice-run1, alice-run3")));
}

TEST(DetectorValidation, RefusesWhatTheTrackerCannotUse) {
  Detector swapped = detector("alice-run3");
  std::swap(swapped.rows[7], swapped.rows[8]);
  EXPECT_THAT([&] { validate(swapped); }, ThrowsMessage<std::exception>(HasSubstr("row 8")));
  Detector exact = detector("alice-run3");
  exact.error_z.base = 0;
  EXPECT_THAT([&] { validate(exact); }, ThrowsMessage<std::exception>(HasSubstr("error_z.base")));
}

}  // namespace
}  // namespace gpureco::tpc
