// Settings and logging.
#include <clocale>
#include <locale>

#include "Base/base_settings.hpp"
#include "test/Base/sample_chain.hpp"

namespace gpureco::test {
namespace {

constexpr Setting cut{.key = "mine.cut",
                      .type = SettingType::real,
                      .preset = "0.5",
                      .help = "A cut",
                      .low = 0,
                      .high = 1500.5};
constexpr Setting label{.key = "mine.label", .help = "Any text"};
constexpr Setting my_table[] = {cut, label};

std::array<SettingsTable, 2> both_tables() { return {base_settings(), my_table}; }

Settings checked(std::string_view ini) {
  Settings settings;
  settings.load_text(ini, "run.ini").check(both_tables());
  return settings;
}

TEST(Settings, ReadEveryType) {
  const Settings settings = checked(
      "# comment\nthreads = 3 ; comment\ngpu_only = Yes\non_failure = SKIP\nthreads = +4\n"
      "[memory]\nlimit = 1.5 GiB\n[mine]\ncut = 1e-2\nlabel = 'a # b'\n");
  EXPECT_EQ(settings.integer(setting::threads), 4);
  EXPECT_TRUE(settings.flag(setting::gpu_only));
  EXPECT_EQ(settings.text(setting::on_failure), "skip");
  EXPECT_EQ(settings.bytes(setting::memory_limit), 3U << 29);
  EXPECT_EQ(settings.real(cut), 0.01);
  EXPECT_EQ(settings.text(label), "a # b");
  EXPECT_EQ(settings.integer(setting::in_flight), 1);
}

TEST(Settings, NameTheFileTheLineAndTheNearestKey) {
  EXPECT_ERROR(checked("\ntimout_ms = 5"), settings, "run.ini:2", "'timout_ms'", "'timeout_ms'");
  EXPECT_ERROR(checked("[debug]\nthreads = 2"), settings, "run.ini:2", "'threads'");
  EXPECT_ERROR(checked("poison = on"), settings, "'debug.poison'");
  EXPECT_ERROR(checked("streams = 0"), settings, "run.ini:1", "an integer from 1 to 256");
  EXPECT_ERROR(checked("launch.group_size.fit = -1"), settings, "launch.group_size.fit");
  EXPECT_ERROR(checked("timers = on"), settings, "one of off, totals, trace");
  EXPECT_ERROR(checked("mine.cut = 0,5"), settings, "decimal point");
  for (const char* line : {"threads = 2.5", "threads =", "threads = 99999999999999999999",
                           "mine.cut = nan", "memory.limit = 3Q", "memory.limit = -1",
                           "gpu_only = maybe", "threads 2", "[memory", "mine.label = \"open"}) {
    EXPECT_ERROR(checked(line), settings, "run.ini:1") << line;
  }
  EXPECT_ERROR(Settings().assign("threads"), settings, "--set", "key=value");
  const ScratchFolder folder;
  EXPECT_ERROR(Settings::from_file(folder.path("absent.ini")), settings, "absent.ini");
  EXPECT_ERROR(Settings::from_file(folder.path()), settings, "cannot read");
}

TEST(Settings, ReadAFileAsEditorsSaveIt) {
  using namespace std::string_literals;
  ScratchFolder folder;
  for (const std::string& saved :
       {"\xEF\xBB\xBF[a]\r\nb\xC2\xA0=\t\xC3\xA9 \r\n\r\n"s, "[ a ]\rb=\"\xC3\xA9\""s,
        "\xFF\xFE"
        "a\0.\0b\0=\0\xE9\0"s,
        "\xFE\xFF\0a\0.\0b\0=\0\xE9"s}) {
    const Settings settings = Settings::from_file(folder.write("run.ini", saved));
    ASSERT_EQ(settings.entries().size(), 1U);
    EXPECT_EQ(settings.text({.key = "a.b"}), "\xC3\xA9");
  }
}

TEST(Settings, PrintAsAFileThatLoadsBack) {
  for (const char* text :
       {"", " edge ", "a = b # c", "\"it's\"", "two\nlines\\n", "[x]", "C:\\new"}) {
    Settings settings;
    settings.set("mine.label", text).assign("launch.group_size.fit=64");
    const std::string ini = settings.to_ini(both_tables());
    EXPECT_EQ(checked(ini).text(label), text);
    EXPECT_EQ(checked(ini).to_ini(both_tables()), ini);
    EXPECT_TRUE(mentions(ini, {"# A cut (a number from 0 to 1500.5)\nmine.cut = 0.5", "fit = 64"}));
  }
}

TEST(Settings, OfAChainAreCheckedWhenItsTableIsKnown) {
  const auto start = [](const char* assignment) {
    return std::make_unique<Reconstruction>(Settings().set("backend", "cpu").assign(assignment));
  };
  EXPECT_ERROR(start("thread=2"), settings, "'threads'");
  const auto add_mine = [&](const char* assignment) {
    start(assignment)->add_chain<ChainOf<u32>>("mine", "codes", my_table);
  };
  EXPECT_NO_THROW(add_mine("mine.cut=2"));
  EXPECT_ERROR(add_mine("mine.cut=-2"), settings, "mine.cut");
  EXPECT_ERROR(add_mine("mine.cat=2"), settings, "'mine.cut'");
  EXPECT_ERROR(start("mine.cut=2")->add_chain<SampleChain>().submit(Words()), settings, "mine.cut");
}

TEST(Settings, IgnoreADecimalCommaLocale) {
  const ScratchFolder folder;
  const std::string make = "localedef -i de_DE -f ISO-8859-1 '" + folder.path("de_DE") + "'";
  GPURECO_SKIP_UNLESS(std::system(make.c_str()) == 0, "localedef or the package locales is absent");
  setenv("LOCPATH", folder.path().c_str(), 1);
  const std::locale before = std::locale::global(std::locale("de_DE"));
  EXPECT_EQ(std::to_string(0.5), "0,500000");

  const Settings settings = checked("backend = cpu\nmemory.initial = 1.5M\nmine.cut = 1000.25");
  EXPECT_EQ(settings.real(cut), 1000.25);
  EXPECT_TRUE(mentions(settings.to_ini(both_tables()), {"from 0 to 1500.5", "to 86400000"}));
  Reconstruction rec(Settings(settings).declare(my_table));
  EXPECT_TRUE(mentions(to_string(rec.memory()), {"arena: 1.5 MiB"}));
  EXPECT_ERROR(signals(rec.add_chain<SampleChain>().submit(Words{1234})), kernel, "is 1234,");
  EXPECT_STREQ(std::setlocale(LC_NUMERIC, nullptr), "de_DE");
  std::locale::global(before);
  unsetenv("LOCPATH");
}

TEST(Logging, PassesWhatIsImportantEnoughToTheSink) {
  Texts lines;
  const LogSink sink = [&](LogLevel level, std::string_view message) {
    lines.push_back(std::string(to_string(level)) + " " + std::string(message.substr(0, 11)));
    throw std::runtime_error("a broken sink");
  };
  const auto start = [&](const char* level) {
    const Reconstruction rec(Settings().set("backend", "cpu").set("log_level", level), sink);
    rec.log().debug("a detail");
    rec.log().warning("a worry");
    return rec.log();
  };
  for (const char* level : {"info", "warning", "off"}) start(level).error("after the end");
  EXPECT_EQ(lines, Texts({"info backend cpu", "warning a worry", "warning a worry"}));
}

}  // namespace
}  // namespace gpureco::test
