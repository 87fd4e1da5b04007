// The driver, its cards and their contexts.
#include <algorithm>
#include <cstdio>
#include <utility>

#include "test/Backends/Cuda/driver/state.hpp"

namespace gpureco::test::nvidia {
namespace {

CUresult describe(CUresult code, const char** text, bool by_name) {
#define GR_NAMED(name) \
  { name, #name }
  constexpr std::pair<CUresult, const char*> names[] = {
      GR_NAMED(CUDA_ERROR_OUT_OF_MEMORY),
      GR_NAMED(CUDA_ERROR_NO_DEVICE),
      GR_NAMED(CUDA_ERROR_DEVICE_UNAVAILABLE),
      GR_NAMED(CUDA_ERROR_INVALID_PTX),
      GR_NAMED(CUDA_ERROR_NOT_FOUND),
      GR_NAMED(CUDA_ERROR_ILLEGAL_ADDRESS),
      GR_NAMED(CUDA_ERROR_MISALIGNED_ADDRESS),
      GR_NAMED(CUDA_ERROR_LAUNCH_FAILED),
      GR_NAMED(CUDA_ERROR_UNKNOWN),
      GR_NAMED(CUDA_ERROR_UNSUPPORTED_PTX_VERSION)};
#undef GR_NAMED
  for (const auto& [known, name] : names) {
    if (known != code) continue;
    *text = by_name ? name : "the stand-in says so";
    return CUDA_SUCCESS;
  }
  *text = nullptr;
  return CUDA_ERROR_INVALID_VALUE;
}

/// Unlike an ordinal, so that one cannot be taken for the other.
constexpr CUdevice first_device = 100;

const std::shared_ptr<CardState>& card_of(const Call& call, CUdevice device) {
  const auto index = static_cast<std::size_t>(device - first_device);
  call.require(index < state().cards.size(), "a device must come from cuDeviceGet");
  return state().cards[index];
}

std::optional<int> attribute_of(const Card& card, CUdevice device, CUdevice_attribute attribute) {
  constexpr int clock_khz = 1'500'000;
  const std::map<CUdevice_attribute, int> values{
      {CU_DEVICE_ATTRIBUTE_MULTIPROCESSOR_COUNT, card.compute_units},
      {CU_DEVICE_ATTRIBUTE_CLOCK_RATE, clock_khz},
      {CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MAJOR, card.capability / 10},
      {CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MINOR, card.capability % 10},
      {CU_DEVICE_ATTRIBUTE_COMPUTE_MODE, card.compute_mode},
      {CU_DEVICE_ATTRIBUTE_PCI_DOMAIN_ID, 0},
      {CU_DEVICE_ATTRIBUTE_PCI_BUS_ID, device - first_device + 1},
      {CU_DEVICE_ATTRIBUTE_PCI_DEVICE_ID, 0}};
  const auto found = values.find(attribute);
  return found == values.end() ? std::nullopt : std::optional(found->second);
}

/// Frees what the context still owns, and says how much that was.
long clear_out(const Context* context) {
  State& driver = state();
  const auto is_owned = [&](const auto& entry) { return entry.second.owner == context; };
  for (auto& entry : driver.streams.entries) entry.second.object->is_destroyed |= is_owned(entry);
  driver.changed.notify_all();
  std::erase_if(driver.functions.entries, is_owned);
  auto left = std::erase_if(driver.streams.entries, is_owned) +
              std::erase_if(driver.events.entries, is_owned) +
              std::erase_if(driver.modules.entries, is_owned) +
              std::erase_if(driver.pinned, [&](auto& pin) { return pin.second->owner == context; });
  for (std::shared_ptr<Block>& block : driver.allocations) {
    if (!block || block->owner != context) continue;
    context->card->used_bytes -= std::exchange(block, nullptr)->bytes.size();
    ++left;
  }
  return static_cast<long>(left);
}

}  // namespace
}  // namespace gpureco::test::nvidia

// NOLINTBEGIN(readability-inconsistent-declaration-parameter-name)
extern "C" {

CUresult cuGetErrorName(CUresult code, const char** text) {
  return gpureco::test::nvidia::describe(code, text, true);
}
CUresult cuGetErrorString(CUresult code, const char** text) {
  return gpureco::test::nvidia::describe(code, text, false);
}

CUresult cuInit(unsigned flags) {
  GR_CALL(nothing);
  call.require(flags == 0, "the flags must be 0");
  const CUresult result = state().cards.empty() ? CUDA_ERROR_NO_DEVICE : state().script.init_result;
  state().is_initialized = result == CUDA_SUCCESS;
  return result;
}

CUresult cuDriverGetVersion(int* version) {
  GR_CALL(nothing);
  *version = state().script.driver_version;
  return CUDA_SUCCESS;
}

CUresult cuDeviceGetCount(int* count) {
  GR_CALL(initialization);
  *count = static_cast<int>(state().cards.size());
  return CUDA_SUCCESS;
}

CUresult cuDeviceGet(CUdevice* device, int ordinal) {
  GR_CALL(initialization);
  card_of(call, *device = first_device + ordinal);
  return CUDA_SUCCESS;
}

CUresult cuDeviceGetName(char* name, int length, CUdevice device) {
  GR_CALL(initialization);
  std::snprintf(name, length, "%s", card_of(call, device)->script.name.c_str());
  return CUDA_SUCCESS;
}

CUresult cuDeviceGetUuid(CUuuid* uuid, CUdevice device) {
  GR_CALL(initialization);
  card_of(call, device);
  std::ranges::fill(uuid->bytes, static_cast<char>(0xa0 + device - first_device));
  return CUDA_SUCCESS;
}

CUresult cuDeviceTotalMem(size_t* bytes, CUdevice device) {
  GR_CALL(initialization);
  *bytes = card_of(call, device)->script.memory_bytes;
  return CUDA_SUCCESS;
}

CUresult cuDeviceGetAttribute(int* value, CUdevice_attribute attribute, CUdevice device) {
  GR_CALL(initialization);
  const auto known = attribute_of(card_of(call, device)->script, device, attribute);
  *value = known.value_or(0);
  return known ? CUDA_SUCCESS : CUDA_ERROR_INVALID_VALUE;
}

CUresult cuCtxCreate_v2(CUcontext* context, unsigned /*flags*/, CUdevice device) {
  GR_CALL(initialization);
  const auto& card = card_of(call, device);
  if (card->sticky_error != CUDA_SUCCESS) return card->sticky_error;
  if (card->script.compute_mode == CU_COMPUTEMODE_PROHIBITED) return CUDA_ERROR_UNKNOWN;
  if (card->script.is_taken) return CUDA_ERROR_DEVICE_UNAVAILABLE;
  call.add(state().contexts, context, std::make_shared<Context>(Context{card}));
  context_stack().push_back(*context);
  ++state().record.live_contexts;
  return CUDA_SUCCESS;
}

CUresult cuCtxDestroy(CUcontext handle) {
  GR_CALL(initialization);
  const auto context = call.find(state().contexts, handle);
  call.wait_for(*context);
  state().record.leaked_handles += clear_out(context.get());
  state().contexts.entries.erase(handle);
  --state().record.live_contexts;
  if (!context_stack().empty() && context_stack().back() == handle) context_stack().pop_back();
  return CUDA_SUCCESS;
}

CUresult cuCtxPushCurrent(CUcontext context) {
  GR_CALL(initialization);
  call.find(state().contexts, context);
  context_stack().push_back(context);
  return CUDA_SUCCESS;
}

CUresult cuCtxPopCurrent(CUcontext* context) {
  GR_CALL(initialization);
  call.require(!context_stack().empty(), "the thread must have a current context");
  *context = context_stack().back();
  context_stack().pop_back();
  return CUDA_SUCCESS;
}

}  // extern "C"
// NOLINTEND(readability-inconsistent-declaration-parameter-name)
