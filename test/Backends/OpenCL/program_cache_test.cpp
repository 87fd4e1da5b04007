#include "Base/detail/util/disk_cache.hpp"

#include <thread>

#include "test/Backends/OpenCL/fixture.hpp"

namespace gpureco::test {
namespace {

using detail::DiskCache;

TEST(ProgramCache, LivesInTheUsersCacheFolder) {
  EXPECT_EQ(detail::default_cache_folder("/cache", "/home/a"), "/cache/gpureco");
  EXPECT_EQ(detail::default_cache_folder("", "/home/a"), "/home/a/.cache/gpureco");
  EXPECT_EQ(detail::default_cache_folder(nullptr, nullptr), "");
}

TEST(ProgramCache, DamageToAnyByteOrACutAnywhereIsAMiss) {
  ScratchFolder folder;
  const DiskCache cache(folder.path(), ".clbin");
  const std::string binary("bin\0ary\n", 8);
  ASSERT_TRUE(cache.store("key", binary));
  ASSERT_EQ(cache.find("key"), binary);
  const auto path = std::filesystem::directory_iterator(folder.path())->path();
  const std::string entry = read_file(path);
  for (std::size_t place = 0; place < entry.size(); ++place) {
    std::string damaged = entry;
    damaged[place] ^= 1;
    folder.write(path.filename(), damaged);
    EXPECT_EQ(cache.find("key"), std::nullopt) << place;
    folder.write(path.filename(), entry.substr(0, place));
    EXPECT_EQ(cache.find("key"), std::nullopt) << place;
  }
}

TEST(ProgramCache, ConcurrentWritersLeaveWholeEntries) {
  const ScratchFolder folder;
  const DiskCache cache(folder.path(), ".clbin");
  const std::string small(1'000, 's');
  const std::string large(200'000, 'l');
  const auto write_and_read = [&](const std::string& binary) {
    for (int round = 0; round < 30; ++round) {
      EXPECT_TRUE(cache.store("key", binary));
      const auto found = cache.find("key");
      EXPECT_TRUE(found == small || found == large);
    }
  };
  const std::jthread other([&] { write_and_read(small); });
  write_and_read(large);
}

TEST(ProgramCache, StaysBoundedAndSparesOtherFiles) {
  ScratchFolder folder;
  folder.write("notes.txt", "mine");
  const DiskCache cache(folder.path(), ".clbin");
  for (std::size_t key = 0; key < 2 * DiskCache::max_entries; ++key) {
    ASSERT_TRUE(cache.store(std::to_string(key), "binary"));
  }
  EXPECT_EQ(std::distance(std::filesystem::directory_iterator(folder.path()), {}),
            DiskCache::max_entries + 1);
  EXPECT_EQ(read_file(folder.path("notes.txt")), "mine");
}

}  // namespace
}  // namespace gpureco::test
