#include "Standalone/Runner/detail/commands/stream_checks.hpp"

#include <algorithm>
#include <future>
#include <numeric>

#include "Base/detail/exec/proof.hpp"

namespace gpureco::runner::detail {
namespace {

/// Odd, and large enough for a transfer to take a while.
constexpr std::size_t word_count = 300'001;
constexpr std::chrono::milliseconds a_moment(50);

void expect(bool holds, const std::string& promise) {
  if (!holds) throw Error(ErrorKind::device, "it is not so that " + promise);
}

bool holds_only(const HostBuffer<u32>& words, u32 value) {
  return std::ranges::count(words, value) == std::ssize(words);
}

void check_order(Reconstruction& rec) {
  const auto first = rec.allocate<u32>("first", word_count);
  const auto second = rec.allocate<u32>("second", word_count);
  std::vector<u32> words(word_count);
  std::iota(words.begin(), words.end(), 1U);
  Stream stream = rec.fork();
  stream.write(first, words).fill(first.sub(3, 1001), 7).copy(first, second).zero(first);
  std::fill_n(words.begin() + 3, 1001, 7);
  const auto copied = stream.read(second);
  expect(std::ranges::equal(copied.get(), words), "a stream's transfers run whole and in order");
  const auto times = copied.event().times();
  expect(!times || times->start <= times->end, "work ends after it starts");
  const auto large = rec.allocate<u8>("large", rec.memory().arena_bytes);
  expect(std::ranges::equal(stream.read(second).get(), words),
         "buffers survive the arena's growth");
}

void check_dependencies(Reconstruction& rec) {
  const auto words = rec.allocate<u32>("words", word_count);
  Stream writer = rec.fork();
  Stream reader = rec.fork();
  UserEvent gate = rec.user_event();
  writer.zero(words).after(gate.event()).fill(words, 5);
  const auto read = reader.after(writer.checkpoint()).read(words);
  const auto called = std::make_shared<std::promise<void>>();
  read.event().on_end([called](const Event&) { called->set_value(); });
  expect(!read.event().wait(a_moment), "a user event holds work back");
  gate.complete();
  expect(holds_only(read.get(), 5), "a stream sees what it has waited for");
  called->get_future().wait();

  UserEvent refused = rec.user_event();
  const Event held = writer.after(refused.event()).fill(words, 9).checkpoint();
  refused.fail("to try it");
  wait_any({&held, 1});
  expect(held.error() && holds_only(reader.read(words).get(), 5),
         "work fails with what it waits for, and does not run");
}

const Module& self_test() { return *builtin_backends().self_test_module(); }

template <u32 Index>
using TestKernel =
    gpureco::detail::KernelTag<self_test, Index,
                               gpureco::detail::Named<"answers", gpureco::detail::Out<u32>>>;

void check_overlap(Reconstruction& rec) {
  using gpureco::detail::self_test_items;
  constexpr int streams = 4;
  constexpr int rounds = 20;
  const auto start = [&] {
    const auto answers = rec.make_slot("check").allocate<u32>(
        "answers", self_test_items * gpureco::detail::self_test_words);
    Stream stream = rec.fork();
    stream.zero(answers).launch<TestKernel<0>>(self_test_items, answers);
    for (int i = 0; i < rounds; ++i) stream.launch<TestKernel<1>>(self_test_items, answers);
    return stream.read(answers);
  };
  const HostBuffer<u32> alone = start().get();
  std::vector<Future<HostBuffer<u32>>> together;
  std::generate_n(std::back_inserter(together), streams, start);
  for (const auto& answers : together)
    expect(std::ranges::equal(answers.get(), alone),
           "kernels of streams that overlap give the same as alone");
}

}  // namespace

void check_streams(Reconstruction& rec) {
  check_order(rec);
  check_dependencies(rec);
  check_overlap(rec);
}

}  // namespace gpureco::runner::detail
