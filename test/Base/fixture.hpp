// What the tests of Base share.
#pragma once

#include <cstdio>
#include <mutex>
#include <numeric>

#include "Base/reconstruction.hpp"
#include "mixing_kernels.hpp"
#include "sample_kernels.hpp"
#include "test/Base/deferred_backend.hpp"
#include "test/support/backends.hpp"

namespace gpureco::test {

using namespace std::chrono_literals;
using Words = std::vector<u32>;
using Texts = std::vector<std::string>;

/// For what must happen, however busy the machine is.
constexpr auto patience = 30s;
/// For what must not happen.
constexpr auto a_moment = 10ms;

inline Words counting(std::size_t count, u32 first = 0) {
  Words words(count);
  std::iota(words.begin(), words.end(), first);
  return words;
}

template <class Range>
Words words_of(const Range& range) {
  return {range.begin(), range.end()};
}

inline Words contents(Stream& stream, const Buffer<u32>& buffer) {
  return words_of(stream.read(buffer).get(patience));
}

template <class Condition>
bool eventually(Condition holds) {
  const auto deadline = Clock::now() + patience;
  while (!holds() && Clock::now() < deadline) std::this_thread::sleep_for(200us);
  return holds();
}

inline testing::AssertionResult mentions(std::string_view text, const Texts& parts) {
  for (const std::string& part : parts) {
    if (text.find(part) != text.npos) continue;
    return testing::AssertionFailure() << "'" << part << "' is not in: " << text;
  }
  return testing::AssertionSuccess();
}

inline testing::AssertionResult fails(const std::function<void()>& action, ErrorKind kind,
                                      const Texts& parts) {
  try {
    action();
  } catch (const Error& error) {
    if (error.kind() == kind) return mentions(error.what(), parts);
    return testing::AssertionFailure() << "an error of another kind: " << error.what();
  }
  return testing::AssertionFailure() << "no error";
}

/// Ends the child of a death test, which may leave threads behind, and tells what failed in it.
[[noreturn]] inline void exit_with_result() {
  const testing::TestResult& result =
      *testing::UnitTest::GetInstance()->current_test_info()->result();
  for (int i = 0; i < result.total_part_count(); ++i) {
    const testing::TestPartResult& part = result.GetTestPartResult(i);
    std::fprintf(stderr, "line %d: %s\n", part.line_number(), part.message());
  }
  std::_Exit(result.Failed() ? 1 : 0);
}

/// A Reconstruction whose log is kept.
class Rig {
 protected:
  Reconstruction& start_with(const Settings& settings) {
    const auto sink = [this](LogLevel level, std::string_view message) {
      const std::lock_guard lock(mutex_);
      log_.append(to_string(level)).append(": ").append(message).append("\n");
    };
    rec.reset();
    rec = std::make_unique<Reconstruction>(settings, sink, backends);
    return *rec;
  }
  std::string log() {
    const std::lock_guard lock(mutex_);
    return log_;
  }
  /// With no calls if it has not run.
  Timer timer(std::string_view name) {
    for (const Timer& known : rec->timers()) {
      if (known.name == name) return known;
    }
    return {};
  }

 private:
  std::mutex mutex_;
  std::string log_;

 protected:
  deferred::SharedScript script = std::make_shared<deferred::Script>();
  BackendRegistry backends = deferred::backends(script);
  std::unique_ptr<Reconstruction> rec;
};

/// A proof would use up the calls that tests count, and meet the faults that they script.
inline Variant deferred_variant() { return {"deferred", "deferred", {"proof=off"}}; }

class OnAnyBackend : public BackendTest, protected Rig {
 protected:
  Reconstruction& start(const Texts& more = {}) { return start_with(settings(more)); }
  void SetUp() override {
    if (GetParam().backend == "deferred") return;
    BackendTest::SetUp();
    backends = builtin_backends();
  }
};

/// For what takes a device that misbehaves on cue.
class OnScriptedDevice : public testing::Test, protected Rig {
 protected:
  Reconstruction& start(const Texts& more = {}) {
    return start_with(settings_of(deferred_variant(), more));
  }
};

}  // namespace gpureco::test

/// The statement throws an Error of this kind, whose message has all the texts that follow.
#define EXPECT_ERROR(statement, kind, ...) \
  EXPECT_TRUE(gpureco::test::fails([&] { (void)(statement); }, ErrorKind::kind, {__VA_ARGS__}))

/// Runs `body()` in a process of its own, for work that never ends.
#define EXPECT_PASSES_IN_CHILD(body)              \
  GTEST_FLAG_SET(death_test_style, "threadsafe"); \
  EXPECT_EXIT((body(), gpureco::test::exit_with_result()), testing::ExitedWithCode(0), "")

#define ON_EVERY_BACKEND_AND_A_USERS(suite)                                          \
  GPURECO_ON_EVERY_BACKEND(suite);                                                   \
  INSTANTIATE_TEST_SUITE_P(UsersBackend, suite, testing::Values(deferred_variant()), \
                           testing::PrintToStringParamName())
