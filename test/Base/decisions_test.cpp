// Decisions that need no device: which one to take, launch shapes, and where buffers lie.
#include <rapidcheck.h>

#include "Base/detail/chain/event_layout.hpp"
#include "Base/detail/device/device_choice.hpp"
#include "test/Base/fixture.hpp"

namespace gpureco::test {
namespace {

DeviceInfo device(const char* backend, const char* id, const char* name, DeviceKind kind,
                  double speed = 1, const char* unusable = "") {
  return {backend, id, name, kind, speed, {}, unusable};
}

const DeviceInfo own_cpu = device("cpu", "host", "Host", DeviceKind::cpu);
const DeviceInfo emulator = device("far", "0.0", "Emulator 1", DeviceKind::cpu, 900);
const DeviceInfo card = device("far", "0.1", "Card", DeviceKind::accelerator, 500);
const DeviceInfo slow_gpu = device("far", "1.0", "Slow GPU", DeviceKind::gpu, 0);
const DeviceInfo fast_gpu = device("far", "1.1", "Fast GPU", DeviceKind::gpu, 20);
const DeviceInfo old_gpu = device("far", "2.0", "Old GPU", DeviceKind::gpu, 99, "no compiler");

std::string choice(std::vector<DeviceInfo> devices, std::string_view backend = "auto",
                   const detail::DeviceWish& wish = {}) {
  detail::rank_devices(devices, wish);
  const detail::DeviceChoice choice = detail::choose_device(devices, backend, "cpu", wish);
  return choice.reason_for(choice.devices.front());
}

TEST(DeviceChoice, RanksByKindAndThenSpeedInAnyOrder) {
  const std::array best_first{fast_gpu, slow_gpu, card, emulator, old_gpu};
  Words order = counting(best_first.size());
  do {
    std::vector<DeviceInfo> devices;
    for (const u32 i : order) devices.push_back(best_first[i]);
    detail::rank_devices(devices, {});
    for (u32 i = 0; i < devices.size(); ++i) {
      ASSERT_EQ(devices[i].id, best_first[i].id);
      ASSERT_EQ(devices[i].rank, (i + 1) % 5);
    }
  } while (std::ranges::next_permutation(order).found);
}

TEST(DeviceChoice, TakesAGpuOrElseTheHostAndSaysWhy) {
  EXPECT_EQ(choice({own_cpu, slow_gpu, fast_gpu}),
            "backend far on Fast GPU: auto takes the best usable GPU");
  EXPECT_EQ(choice({emulator, card, own_cpu}),
            "backend cpu on Host: auto takes it because there is no GPU");
  EXPECT_TRUE(
      mentions(choice({old_gpu, own_cpu}), {"on Host", "Old GPU is unusable: no compiler"}));
}

TEST(DeviceChoice, FollowsTheSettingsOrFails) {
  const std::vector all{own_cpu, emulator, slow_gpu, fast_gpu, old_gpu};
  EXPECT_TRUE(mentions(choice({emulator}, "far"), {"on Emulator 1"}));
  EXPECT_TRUE(mentions(choice(all, "auto", {"1.0"}), {"on Slow GPU"}));
  EXPECT_TRUE(mentions(choice(all, "auto", {"EMUL"}), {"on Emulator 1"}));
  EXPECT_ERROR(choice(all, "auto", {"1"}), no_device, "device = 1");
  EXPECT_ERROR(choice(all, "auto", {"old"}), no_device, "far 2.0 (Old GPU): no compiler");
  EXPECT_ERROR(choice({own_cpu, emulator}, "auto", {"", true}), no_device, "gpu_only");
  EXPECT_ERROR(choice({emulator}), no_device, "auto does not take it", "set backend = far");
  EXPECT_ERROR(choice({old_gpu}, "far"), no_device, "backend = far");
}

DeviceInfo view_of(DeviceInfo card_seen, const char* pci_address, const char* uuid,
                   const char* inexact = "") {
  card_seen.pci_address = pci_address;
  card_seen.uuid = uuid;
  card_seen.inexact = inexact;
  return card_seen;
}

/// The ids of the best and its equals.
std::string equals_of(std::vector<DeviceInfo> devices, std::string_view backend, const char* wish) {
  detail::rank_devices(devices, {wish});
  std::string ids;
  for (const DeviceInfo& chosen : detail::choose_device(devices, backend, "cpu", {wish}).devices)
    ids += chosen.id + " ";
  return ids;
}

TEST(DeviceChoice, TakesAnInexactDeviceOnlyIfItIsAskedFor) {
  const DeviceInfo sloppy = view_of(fast_gpu, "", "", "it flushes denormals");
  EXPECT_EQ(equals_of({own_cpu, sloppy, slow_gpu}, "auto", ""), "1.0 ");
  EXPECT_EQ(equals_of({sloppy, slow_gpu}, "far", "all"), "1.0 ");
  EXPECT_EQ(equals_of({sloppy, emulator}, "far", ""), "0.0 ");
  EXPECT_TRUE(mentions(choice({own_cpu, sloppy}), {"on Host", "denormals", "device = 1.1"}));
  EXPECT_EQ(equals_of({own_cpu, sloppy, slow_gpu}, "auto", "fast"), "1.1 ");
  EXPECT_EQ(equals_of({sloppy}, "far", ""), "1.1 ");
  EXPECT_ERROR(equals_of({sloppy}, "far", "all"), no_device, "denormals");
}

TEST(DeviceChoice, CountsACardBehindTwoDriversOnce) {
  const auto gpu = [](const char* id, const char* name, const char* address, const char* uuid) {
    return view_of(device("far", id, name, DeviceKind::gpu), address, uuid);
  };
  const DeviceInfo first = gpu("0.0", "A", "01", "aa");
  const auto beside_it = [&](const DeviceInfo& other) {
    return equals_of({own_cpu, emulator, first, other}, "auto", "all");
  };
  EXPECT_EQ(beside_it(gpu("1.0", "A through another driver", "01", "ff")), "0.0 ");
  EXPECT_EQ(beside_it(gpu("1.0", "A through another driver", "", "aa")), "0.0 ");
  EXPECT_EQ(beside_it(gpu("0.1", "A", "02", "bb")), "0.0 0.1 ");
  EXPECT_EQ(beside_it(gpu("0.1", "A", "01", "another partition")), "0.0 0.1 ");
  EXPECT_EQ(equals_of({slow_gpu, fast_gpu}, "auto", "ALL"), "1.1 1.0 ");
}

TEST(DeviceChoice, TakesAWholeListOrNothing) {
  const std::vector all{own_cpu, emulator, slow_gpu, fast_gpu, old_gpu};
  EXPECT_EQ(equals_of(all, "auto", "0.0, 1.0"), "1.0 0.0 ");
  EXPECT_ERROR(equals_of(all, "auto", "1.0,2.0"), no_device, "the id 2.0", "no compiler");
  EXPECT_EQ(equals_of({device("far", "7", "Card (a, b)", DeviceKind::gpu)}, "auto", "a, b"), "7 ");
  EXPECT_EQ(equals_of({own_cpu, emulator}, "auto", "all"), "host ");
}

TEST(Registry, OffersAUsersBackendAndNeverReplacesItInSilence) {
  BackendRegistry backends;
  backends.add(builtin_backends().entries().front());
  int attempts = 0;
  const auto missing = [&]() -> std::unique_ptr<backend::Backend> {
    throw Error(ErrorKind::no_device, "attempt " + std::to_string(++attempts) + " found no driver");
  };
  backends.add({"absent", {}, missing});
  const auto open = [&](const char* name) {
    return Reconstruction(Settings().set("backend", name), {}, backends).device_choice();
  };
  EXPECT_TRUE(mentions(open("cpu"), {"backend cpu"}));
  EXPECT_ERROR(open("absent"), no_device, "absent: attempt 1 found no driver");
  EXPECT_TRUE(mentions(open("auto"), {"backend cpu", "there is no GPU"}));
  EXPECT_ERROR(open("mine"), settings, "one of auto, cpu, absent");
  EXPECT_ERROR(backends.add({"cpu", {}, missing}), usage, "a name of its own");
  backends.add(deferred::backends(std::make_shared<deferred::Script>()).entries().back());
  EXPECT_TRUE(mentions(open("auto"), {"backend deferred on Paper GPU"}));
}

TEST(LaunchShapes, DependOnStyleLoadDeviceAndSettings) {
  using detail::Load;
  const auto shape = [](Load load, u32 items, ShapeStyle style, u32 most = 1024,
                        detail::ShapeOverride wanted = {}) {
    const LaunchShape result =
        detail::launch_shape({"any", load, 128, 0}, items, style, most, wanted);
    return Words{result.groups, result.group_size};
  };
  EXPECT_EQ(shape(Load::light, 4097, ShapeStyle::cpu), Words({2, 1}));
  EXPECT_EQ(shape(Load::heavy, 4096, ShapeStyle::cpu), Words({64, 1}));
  EXPECT_EQ(shape(Load::tiles, 7, ShapeStyle::cpu), Words({7, 1}));
  EXPECT_EQ(shape(Load::light, 129, ShapeStyle::gpu), Words({2, 128}));
  EXPECT_EQ(shape(Load::light, 129, ShapeStyle::gpu, 32), Words({5, 32}));
  EXPECT_EQ(shape(Load::light, 0, ShapeStyle::gpu), Words({1, 128}));
  EXPECT_EQ(shape(Load::light, 1000, ShapeStyle::gpu, 1024, {64, 500}), Words({2, 64}));
  EXPECT_EQ(shape(Load::tiles, 1000, ShapeStyle::gpu, 1024, {64, 500}), Words({1000, 64}));
}

TEST(Placement, KeepsApartAllThatLiveAtOnce) {
  setenv("RC_PARAMS", "seed=20 max_success=60", 0);
  EXPECT_TRUE(rc::check([](const Words& draws) {
    std::vector<detail::LiveRange> ranges;
    std::size_t sum = detail::slot_header_bytes;
    for (const u32 draw : draws) {
      const u32 first = draw / 16 % 8;
      ranges.push_back({{0, std::size_t{64} * (draw % 16)}, first, first + draw / 128 % 4});
      sum += ranges.back().extent.bytes;
    }
    std::vector<detail::LiveRange*> order;
    const std::size_t size = detail::place_buffers(ranges, order);
    RC_ASSERT(size <= sum);
    for (const detail::LiveRange& a : ranges) {
      RC_ASSERT(a.extent.offset >= detail::slot_header_bytes && a.extent.end() <= size);
      for (const detail::LiveRange& b : std::span(std::as_const(ranges).data(), &a)) {
        const bool meet = a.first_step <= b.last_step && b.first_step <= a.last_step;
        const bool overlap =
            std::max(a.extent.offset, b.extent.offset) < std::min(a.extent.end(), b.extent.end());
        RC_ASSERT(!(meet && overlap));
      }
    }
  }));
}

TEST(Placement, PadsForLanesAndEnlargesCapacitiesWithoutWrapping) {
  const detail::Footprint size = detail::footprint("any", 17, 4, false);
  EXPECT_EQ(std::tie(size.bytes, size.total), std::tuple(68U, 192U));
  EXPECT_EQ(detail::enlarged_capacity(0, 1), 1U);
  EXPECT_EQ(detail::enlarged_capacity(100, 101), 201U);
  EXPECT_EQ(detail::enlarged_capacity(100, 1000), 1250U);
  EXPECT_EQ(detail::enlarged_capacity(3'000'000'000, 3'000'000'001), ~u32{0});
}

}  // namespace
}  // namespace gpureco::test
