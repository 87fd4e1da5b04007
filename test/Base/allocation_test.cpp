// The steady state allocates nothing. This file replaces operator new for the whole program.
#include <cstdlib>
#include <new>

#include "test/Base/sifting_chain.hpp"

// A sanitizer has its own, which find more than this test does.
#if !defined(__SANITIZE_ADDRESS__) && !defined(__SANITIZE_THREAD__)

namespace {

std::atomic<std::size_t> allocations = 0;

void* counted(void* memory) {
  allocations.fetch_add(1, std::memory_order_relaxed);
  return memory != nullptr ? memory : throw std::bad_alloc();
}

}  // namespace

void* operator new(std::size_t bytes) { return counted(std::malloc(bytes)); }
void* operator new(std::size_t bytes, std::align_val_t alignment) {
  return counted(std::aligned_alloc(static_cast<std::size_t>(alignment), bytes));
}
void operator delete(void* memory) noexcept { std::free(memory); }
void operator delete(void* memory, std::size_t) noexcept { std::free(memory); }
void operator delete(void* memory, std::align_val_t) noexcept { std::free(memory); }
void operator delete(void* memory, std::size_t, std::align_val_t) noexcept { std::free(memory); }

namespace gpureco::test {
namespace {

using SteadyState = OnAnyBackend;
GPURECO_ON_EVERY_BACKEND(SteadyState);

TEST_P(SteadyState, OfAChainAllocatesNothing) {
  auto& chain = start().add_chain<SampleChain>();
  const Words codes = valid_codes(20'000);
  const auto allocations_of = [&](std::size_t events) {
    const std::size_t before = allocations;
    for (std::size_t i = 0; i < events; ++i) {
      const auto input = std::span(codes).subspan(i % 10 * 100);
      if (chain.submit(input).get().get<u32>("signals").size() != input.size()) ADD_FAILURE();
    }
    return allocations - before;
  };
  EXPECT_GT(allocations_of(20), 0U);
  EXPECT_EQ(allocations_of(100), 0U);
}

TEST_P(SteadyState, OfBatchesWithConditionsAndDecisionsAllocatesNothing) {
  auto& chain = start({"batch=4", "batch_wait_ms=20000"}).add_chain<SiftingChain>();
  const std::array events{readout(300), readout(0), readout(20), readout(7)};
  std::vector<Future<Results>> futures;
  const auto allocations_of = [&](std::size_t batches) {
    const std::size_t before = allocations;
    for (std::size_t i = 0; i < batches; ++i) {
      futures.clear();
      for (const Readout& event : events) futures.push_back(chain.submit_readout(event));
      for (const auto& future : futures) future.get();
    }
    return allocations - before;
  };
  EXPECT_GT(allocations_of(10), 0U);
  EXPECT_EQ(allocations_of(20), 0U);
}

}  // namespace
}  // namespace gpureco::test

#endif
