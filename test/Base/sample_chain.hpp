// A chain of two steps, whose result is gain * code * code for every code below 100.
#pragma once

#include "test/Base/fixture.hpp"

namespace gpureco::test {

constexpr u32 table_size = 100;
/// The estimate of the chain's capacity: a longer event overflows.
constexpr u32 first_room = 64;

inline Words squares(Words codes, u32 gain = 1) {
  for (u32& code : codes) code *= gain * code;
  return codes;
}

inline Words valid_codes(std::size_t count, u32 first = 0) {
  Words codes = counting(count, first);
  for (u32& code : codes) code %= table_size;
  return codes;
}

class Squaring : public Processor {
 public:
  explicit Squaring(Plan& plan)
      : table_(plan.permanent<u32>("table", squares(counting(table_size)))),
        room_(plan.capacity("room", first_room)),
        codes_(plan.input<u32>("codes")),
        squares_(plan.output<u32>("squares", Count::per_input())) {
    plan.load(kernels::module());
  }
  void enqueue(Step& step) const override {
    bypass(step);
    step.launch<kernels::look_up>(step.input_size(), table_, table_size, step.capacity(room_),
                                  squares_);
  }
  void bypass(Step& step) const override { step.copy(codes_, squares_); }

 private:
  PermanentBuffer<u32> table_;
  CapacityId room_;
  Buffer<u32> codes_;
  Buffer<u32> squares_;
};

class Amplifying : public Processor {
 public:
  explicit Amplifying(Plan& plan)
      : gain(plan.constant<u32>("gain", 1)),
        squares_(plan.input<u32>("squares")),
        length_(plan.scratch<u32>("length", 1)),
        signals_(plan.output<u32>("signals", plan.capacity("room"))) {
    plan.used_length(signals_, length_);
    plan.download(signals_);
    plan.load(mixing::module());
  }
  void enqueue(Step& step) const override {
    step.fill(length_, static_cast<u32>(step.input_size()));
    step.launch<mixing::amplify>(step.input_size(), gain, squares_, signals_);
  }

  const Constant<u32> gain;

 private:
  Buffer<u32> squares_;
  Buffer<u32> length_;
  Buffer<u32> signals_;
};

class SampleChain : public ChainOf<u32> {
 public:
  explicit SampleChain(Reconstruction& rec) : ChainOf(rec, "sample", "codes") {
    add<Squaring>("square");
    gain = add<Amplifying>("amplify").gain;
  }
  Constant<u32> gain;
};

inline Words signals(const Future<Results>& future) {
  return words_of(future.get(patience).get<u32>("signals"));
}

/// A step that a test writes in place: `declare` returns what `enqueue` does.
class Improvised : public Processor {
 public:
  using Enqueue = std::function<void(Step&)>;
  Improvised(Plan& plan, const std::function<Enqueue(Plan&)>& declare) : enqueue_(declare(plan)) {}
  void enqueue(Step& step) const override { enqueue_(step); }

 private:
  Enqueue enqueue_;
};

/// Adds a step that calls `action` for each event.
inline void add_action(Chain& chain, const Improvised::Enqueue& action) {
  chain.add<Improvised>("action", [&](Plan&) { return action; });
}

}  // namespace gpureco::test
