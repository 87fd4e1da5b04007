// Devices that compute wrong numbers, or nothing at all, and report success.
#include "test/Base/sample_chain.hpp"

namespace gpureco::test {
namespace {

SampleChain& with_known_event(Reconstruction& rec) {
  auto& chain = rec.add_chain<SampleChain>();
  chain.prove_with({{"codes", valid_codes(2 * first_room)}});
  return chain;
}

using ProofOfASoundDevice = OnAnyBackend;
GPURECO_ON_EVERY_BACKEND(ProofOfASoundDevice);

TEST_P(ProofOfASoundDevice, PassesAndLeavesNoTrace) {
  auto& chain = with_known_event(start({"proof=again", "cross_check=1"}));
  std::atomic<std::size_t> elements = 0;
  add_action(chain, [&](Step& step) { elements += step.input_size(); });
  EXPECT_EQ(signals(chain.submit(counting(5))), squares(counting(5)));
  EXPECT_EQ(elements, on_cpu_backend() ? 5U : 10U);
  EXPECT_EQ(timer("look_up").calls, 1U);
  EXPECT_EQ(chain.statistics().done, 1U);
  EXPECT_FALSE(mentions(log(), {"warning"}));
}

class Proof : public OnScriptedDevice {
 protected:
  Reconstruction& proving(Texts more = {}) {
    more.insert(more.begin(), "proof=auto");
    return start(more);
  }
  Results event_on(SampleChain& chain) {
    const auto event = chain.submit(counting(9));
    EXPECT_EQ(words_of(event.get(patience).get<u32>("signals")), squares(counting(9)));
    return event.get();
  }
};

TEST_F(Proof, NamesWhatDiffersAndFailsTheDevice) {
  script->spoils_reads = true;
  EXPECT_ERROR(event_on(with_known_event(proving())), device, "Paper GPU failed its proof",
               "after step square, the buffer squares differs in element 0");
  EXPECT_ERROR(with_known_event(proving()).prove(), device, "failed its proof");
  EXPECT_ERROR(event_on(proving().add_chain<SampleChain>()), device, "failed its proof",
               "self_test");
  EXPECT_ERROR(proving({"device=paper", "proof=required"}), device, "failed its proof");
  EXPECT_EQ(event_on(with_known_event(proving({"on_failure=fallback"}))).backend(), "cpu");
}

TEST_F(Proof, OnlyWarnsOfADeviceThatWasAskedForByName) {
  script->spoils_reads = true;
  auto& chain = with_known_event(proving({"device=paper"}));
  EXPECT_EQ(chain.submit(counting(9)).get(patience).backend(), "deferred");
  EXPECT_TRUE(mentions(log(), {"warning: the device Paper GPU failed its proof"}));
}

TEST_F(Proof, LetsAutoTakeTheNextDeviceAndThenTheCpu) {
  script->gpus = {"Big", "Small"};
  script->wrong_gpus = 1;
  EXPECT_EQ(proving({"backend=auto"}).device().name, "Small");
  EXPECT_TRUE(mentions(log(), {"passing over Big", "failed its proof"}));
  script->spoils_reads = true;
  EXPECT_EQ(event_on(with_known_event(*rec)).backend(), "cpu");

  script->wrong_gpus = 0;
  script->fails_builds = true;
  EXPECT_TRUE(
      mentions(proving({"backend=auto"}).device_choice(), {"backend cpu", "scripted build"}));
}

TEST_F(Proof, IsGivenOnceForEachProgram) {
  const ScratchFolder cache;
  script->cache_folder = cache.path();
  const auto launches_with = [&](const Texts& more) {
    script->launches = 0;
    with_known_event(proving(more)).prove();
    return script->launches.load();
  };
  EXPECT_GT(launches_with({}), 0);
  EXPECT_EQ(launches_with({}), 0);
  EXPECT_GT(launches_with({"launch.shape=cpu"}), 0);
  EXPECT_GT(launches_with({"proof=again"}), 0);
  script->gpus = {"Other GPU"};
  script->spoils_reads = true;
  EXPECT_ERROR(launches_with({}), device, "failed its proof");
  script->spoils_reads = false;
  EXPECT_GT(launches_with({}), 0);
}

TEST_F(Proof, FindsAKernelThatReportsSuccessWithoutRunning) {
  auto& chain = proving({"device=paper"}).add_chain<SampleChain>();
  event_on(chain);
  script->skipped_launch = script->launches.load();
  EXPECT_ERROR(event_on(chain), device, "kernels that it did not run: 1 left no trace");

  const auto words = proving().allocate<u32>("words", 9);
  Stream stream = rec->fork();
  EXPECT_TRUE(stream.launch<mixing::mix_in>(0, words, 1, words).synchronize());
  script->skipped_launch = script->launches.load();
  stream.launch<mixing::mix_in>(9, words, 1, words).launch<mixing::mix_in>(9, words, 1, words);
  EXPECT_ERROR(stream.synchronize(), device, "did not run");
}

TEST_F(Proof, GoesOnWithOneEventInN) {
  auto& chain = proving({"cross_check=3", "on_failure=fallback"}).add_chain<SampleChain>();
  EXPECT_EQ(event_on(chain).backend(), "deferred");
  EXPECT_EQ(event_on(chain).backend(), "deferred");
  script->spoils_reads = true;
  EXPECT_NE(signals(chain.submit(counting(9))), squares(counting(9)));
  EXPECT_EQ(event_on(chain).backend(), "cpu");
  EXPECT_TRUE(
      mentions(rec->failure().value().what(), {"cross-check", "signals differs in element 0"}));
}

}  // namespace
}  // namespace gpureco::test
