// A small event, for the tests of the backends on their stand-in drivers.
#pragma once

#include <gmock/gmock.h>

#include <string>
#include <vector>

#include "Base/reconstruction.hpp"
#include "sample_kernels.hpp"

namespace gpureco::test {

using testing::AllOf;
using testing::HasSubstr;
using testing::IsEmpty;
using testing::Not;

/// y = 2 sqrt(|x|) + 1, through a buffer with the padding that packs need.
class ApplyLine : public Processor {
 public:
  explicit ApplyLine(Plan& plan)
      : x_(plan.input<float>("x")),
        padded_(plan.scratch<float>("padded", Count::per_input())),
        y_(plan.output<float>("y", Count::per_input())),
        line_(plan.constant("line", Line{2, 1})) {
    plan.load(kernels::module());
    plan.download(y_);
  }
  void enqueue(Step& step) const override {
    step.copy(x_, padded_).launch<kernels::apply_line>(step.input_size(), line_, padded_, y_);
  }

 private:
  Buffer<float> x_;
  Buffer<float> padded_;
  Buffer<float> y_;
  Constant<Line> line_;
};

inline std::vector<float> run_event(Reconstruction& rec) {
  auto& chain = rec.add_chain<ChainOf<float>>("line", "x");
  chain.add<ApplyLine>("apply");
  const Results results = chain.submit(std::vector<float>{0, 1, -4, 9, 16}).get();
  const auto y = results.get<float>("y");
  return {y.begin(), y.end()};
}

inline std::vector<float> right_result() { return {1, 3, 5, 7, 9}; }

/// The message of the error that `action` must throw.
template <class Action>
std::string message_of(ErrorKind kind, Action action) {
  try {
    action();
  } catch (const Error& error) {
    EXPECT_EQ(error.kind(), kind) << error.what();
    return error.what();
  }
  ADD_FAILURE() << "nothing was thrown";
  return {};
}

}  // namespace gpureco::test
