// A workflow that is not the TPC's: it squares codes, and multiplies them by a gain from a file.
#pragma once

#include <atomic>
#include <random>

#include "Standalone/Runner/setting.hpp"
#include "Standalone/Runner/workflow.hpp"
#include "sample_kernels.hpp"

namespace gpureco::test {

constexpr u32 toy_codes = 100;
inline constexpr Setting toy_offset =
    runner::option::integer("toy.offset", "offset", "0", 0, 1000, "Is added to every signal");
inline constexpr Setting toy_gains =
    runner::option::text("input.gains", "gains", "", "A CSV file with a gain for each code");
inline constexpr Setting toy_length =
    runner::option::integer("simulation.codes", "codes", "50", 0, 1e6, "Codes in an event");

class LookUp : public Processor {
 public:
  LookUp(Plan& plan, const std::vector<u32>& table)
      : table_(plan.permanent<u32>("table", table)),
        room_(plan.capacity("room", 64)),
        codes_(plan.input<u32>("codes")),
        signals_(plan.output<u32>("signals", Count::per_input())) {
    plan.download(signals_);
    plan.load(kernels::module());
  }
  void enqueue(Step& step) const override {
    step.copy(codes_, signals_);
    step.launch<kernels::look_up>(step.input_size(), table_, toy_codes, step.capacity(room_),
                                  signals_);
  }

 private:
  PermanentBuffer<u32> table_;
  CapacityId room_;
  Buffer<u32> codes_;
  Buffer<u32> signals_;
};

class SignalSum : public runner::Analysis {
 public:
  void add(const runner::Input&, const Results& results) override {
    for (const u32 signal : results.get<u32>("signals")) sum_ += signal;
  }
  std::string take_share() override { return std::to_string(sum_.exchange(0)); }
  void add_share(std::string_view digits) override { sum_ += std::stoull(std::string(digits)); }
  runner::Findings conclude(const io::Texts&) override {
    return {.json = "{\"sum\": " + std::to_string(sum_) + "}"};
  }

 private:
  std::atomic<u64> sum_ = 0;
};

class ToyWorkflow : public runner::WorkflowOf<ChainOf<u32>> {
 public:
  static runner::Description description() {
    return {.program = "toy",
            .summary = "Turns codes into signals",
            .layout = {.input = {"codes", {{"code", io::Type::u32}}},
                       .output = {"signals", {{"code", io::Type::u32}, {"signal", io::Type::u32}}}},
            .chain_settings = {&toy_offset, 1},
            .file_settings = {&toy_gains, 1},
            .simulation_settings = {&toy_length, 1},
            .output_counters = {"odd.codes"}};
  }

  explicit ToyWorkflow(const Settings& settings)
      : length_(static_cast<std::size_t>(settings.integer(toy_length))) {
    std::vector<u32> gains(toy_codes, 1);
    if (const std::string file = settings.text(toy_gains); !file.empty()) {
      const io::Table table = io::read_csv(file, {"gains", {{"gain", io::Type::u32}}});
      std::copy_n(table.get<u32>("gain").begin(), std::min(table.rows(), gains.size()),
                  gains.begin());
    }
    for (u32 code = 0; code < toy_codes; ++code) {
      table_.push_back(gains[code] * code * code + static_cast<u32>(settings.integer(toy_offset)));
    }
  }

  ChainOf<u32>& add_chain(Reconstruction& rec) const override {
    auto& chain = rec.add_chain<ChainOf<u32>>("toy", "codes");
    chain.add<LookUp>("look up", table_);
    return chain;
  }

  Future<Results> submit(ChainOf<u32>& chain, const Input& input,
                         const SubmitOptions& options) const override {
    return chain.submit(input.table.get<u32>("code"), options);
  }

  [[nodiscard]] Output output(const Input& input, const Results& results) const override {
    const std::span<const u32> signals = results.get<u32>("signals");
    Output output{input.table, {0}};
    output.table.columns.push_back({"signal", std::vector(signals.begin(), signals.end())});
    for (const u32 code : input.table.get<u32>("code")) output.counts[0] += code % 2;
    return output;
  }

  [[nodiscard]] std::vector<io::Table> simulate(std::uint64_t seed) const override {
    std::mt19937 random(static_cast<u32>(seed));
    std::vector<u32> codes(length_);
    for (u32& code : codes) code = random() % toy_codes;
    return {{{{"code", std::move(codes)}}}};
  }

  [[nodiscard]] std::vector<std::unique_ptr<runner::Analysis>> analyses(
      const runner::Wanted&) const override {
    std::vector<std::unique_ptr<runner::Analysis>> all;
    all.push_back(std::make_unique<SignalSum>());
    return all;
  }

 private:
  std::size_t length_;
  std::vector<u32> table_;
};

}  // namespace gpureco::test
