// A chain with named inputs, conditions, accumulators, decisions and batches, and its result as the
// host computes it.
#pragma once

#include "sifting_kernels.hpp"
#include "test/Base/sample_chain.hpp"

namespace gpureco::test {

constexpr u32 pedestal = 8;
constexpr unsigned most_halvings = 12;
const Words first_gains = counting(10, 1);

struct Readout {
  Words channels;
  std::vector<u16> charges;
  Words tags;  ///< Of a length of their own. They come back as they are.
};

inline Readout readout(u32 size) {
  Readout event{{}, {}, counting(size % 3, size)};
  for (u32 i = 0; i < size; ++i) {
    event.channels.push_back((size + 7 * i) % 10);
    event.charges.push_back(static_cast<u16>(size % 5 + i % 50));
  }
  return event;
}

/// With a threshold of 1, an event is rejected if all its signals are powers of two.
inline void expect_sifted(const Results& results, const Readout& event,
                          const Words& gains = first_gains) {
  Words odd;
  Words kept;
  for (std::size_t i = 0; i < event.channels.size(); ++i) {
    const u32 signal = gains.at(event.channels[i]) * event.charges[i] + pedestal;
    odd.push_back(signal >> std::countr_zero(signal));
    if (odd.back() > 1) kept.push_back(odd.back());
  }
  EXPECT_EQ(words_of(results.get<u32>("signals")), odd);
  EXPECT_EQ(words_of(results.get<u32>("kept")), kept);
  EXPECT_EQ(results.rejection(), kept.empty() ? "nothing is left" : "");
  EXPECT_EQ(words_of(results.get<u32>("sums")),
            kept.empty() ? Words() : Words{std::reduce(kept.begin(), kept.end())});
  EXPECT_EQ(words_of(results.get<u32>("echo")), kept.empty() ? Words() : event.tags);
}

class SiftingChain : public ChainOf<NamedInputs> {
 public:
  explicit SiftingChain(Reconstruction& rec) : ChainOf(rec, "sifting") {
    add_input<u32>("channels");
    add_input<u16>("charges", "channels");
    add_input<u32>("tags");
    add_batched("calibrate", &SiftingChain::calibrate);
    add_batched("halve", &SiftingChain::halve);
    add_batched("keep", &SiftingChain::keep);
    add_batched("trigger", &SiftingChain::trigger);
    add_batched("sum", &SiftingChain::sum);
  }

  Future<Results> submit_readout(const Readout& event, const SubmitOptions& options = {}) {
    return submit({{"tags", event.tags}, {"channels", event.channels}, {"charges", event.charges}},
                  options);
  }
  void change_threshold(u32 value) {
    change_setting("sifting.threshold", std::to_string(value), threshold, value);
  }

  Condition<u32> gains;
  Constant<u32> threshold;
  Accumulator<u32> occupancy;  ///< Of the channels modulo 4.

 private:
  using Enqueue = Improvised::Enqueue;

  void add_batched(std::string_view name, Enqueue (SiftingChain::*declare)(Plan&)) {
    add<Improvised>(name, [&](Plan& plan) {
      plan.allow_batches();
      return (this->*declare)(plan);
    });
  }

  Enqueue calibrate(Plan& plan) {
    gains = plan.condition<u32>("gains", first_gains);
    occupancy = plan.accumulator<u32>("occupancy", 4);
    const auto offset = plan.permanent<u32>("pedestal", Words{pedestal});
    const auto channels = plan.input<u32>("channels");
    const auto charges = plan.input<u16>("charges");
    const auto out = plan.output<u32>("signals", Count::per_input("charges"));
    plan.download(out);
    return [=, this](Step& step) {
      step.launch<sifting::calibrate>(step.size(out), gains, step.size(gains), offset, channels,
                                      charges, out, occupancy);
    };
  }

  Enqueue halve(Plan& plan) {
    return [values = plan.update<u32>("signals"),
            changed = plan.scratch<u32>("changed", 1)](Step& step) {
      step.repeat(most_halvings, changed,
                  [&] { step.launch<sifting::halve_even>(step.size(values), values, changed); });
    };
  }

  Enqueue keep(Plan& plan) {
    threshold = plan.constant<u32>("threshold", 1);
    const CapacityId room = plan.capacity("room", first_room);
    const auto values = plan.input<u32>("signals");
    const auto starts = plan.event_starts("channels");
    const auto kept = plan.output<u32>("kept", room);
    const auto kept_starts = plan.output<u32>("kept_starts", Count::starts());
    plan.used_ranges(kept, kept_starts);
    plan.download(kept);
    return [=, this](Step& step) {
      step.launch<sifting::keep_above>(step.events(), threshold, values, starts,
                                       step.capacity(room), kept, kept_starts);
    };
  }

  Enqueue trigger(Plan& plan) {
    return [kept_starts = plan.input<u32>("kept_starts")](Step& step) {
      const std::span<const u32> starts = step.read(kept_starts);
      for (std::size_t event = 0; event < step.events(); ++event) {
        if (starts[event] == starts[event + 1]) step.reject(event, "nothing is left");
      }
    };
  }

  Enqueue sum(Plan& plan) {
    const auto kept = plan.input<u32>("kept");
    const auto starts = plan.input<u32>("kept_starts");
    const auto tags = plan.input<u32>("tags");
    const auto sums = plan.output<u32>("sums", Count::per_event());
    const auto echo = plan.output<u32>("echo", Count::per_input("tags"));
    plan.download(sums);
    plan.download(echo);
    return [=](Step& step) {
      step.launch<sifting::mix_in>(step.events(), kept, starts, sums).copy(tags, echo);
    };
  }
};

inline std::vector<u64> occupancy_of(std::span<const Readout> events) {
  std::vector<u64> bins(4);
  for (const Readout& event : events) {
    for (const u32 channel : event.channels) ++bins[channel % 4];
  }
  return bins;
}

class Sifting : public OnAnyBackend {
 protected:
  SiftingChain& start_chain(const Texts& more = {}) {
    return start(more).add_chain<SiftingChain>();
  }
  /// Batches that begin only when they are full.
  SiftingChain& start_batches(std::size_t size, Texts more = {}) {
    more.insert(more.end(), {"batch=" + std::to_string(size), "batch_wait_ms=20000"});
    return start_chain(more);
  }
  static std::vector<Future<Results>> submit_all(SiftingChain& chain,
                                                 std::span<const Readout> events) {
    std::vector<Future<Results>> futures;
    for (const Readout& event : events) futures.push_back(chain.submit_readout(event));
    return futures;
  }
};

}  // namespace gpureco::test
