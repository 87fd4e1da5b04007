#include "Base/detail/exec/proof.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "Base/detail/exec/runtime.hpp"

namespace gpureco::detail {
namespace {

constexpr std::string_view passed = "passed";

std::size_t hash_of_code(const Module& module) {
  constexpr std::hash<std::string_view> hash;
  std::size_t sum = hash(module.source) + hash(module.ptx);
  for (const SpirvCode& code : module.spirv)
    sum += hash({reinterpret_cast<const char*>(code.words.data()), code.words.size_bytes()});
  return sum;
}

std::string as_built(Runtime& runtime, const Module& module) {
  std::string text = fmt::format("{} {:x}", module.name, hash_of_code(module));
  for (const LoadedKernel& kernel : runtime.kernels().of(module)) {
    text += fmt::format(" {}/{}/{}/{}", kernel.program->origin(), static_cast<int>(kernel.style),
                        kernel.wanted.group_size, kernel.wanted.items_per_group);
  }
  return text + "\n";
}

/// A zeroed slot, on which a module's kernels run in their order.
class Bench {
 public:
  Bench(Runtime& runtime, std::size_t data_bytes)
      : runtime_(runtime),
        lease_(runtime.arena().lease_slot({"a proof",
                                           slot_header_bytes + data_bytes,
                                           {},
                                           std::make_shared<std::vector<BufferPlace>>()})),
        data_{nullptr, &lease_.slot(), Space::slot, {slot_header_bytes, data_bytes}, {}} {
    commands_.fill(header_of(lease_.slot()), std::byte{0});
    commands_.fill(data_, std::byte{0});
  }

  void switch_bodies_off() {
    commands_.fill(header_of(lease_.slot(), sizeof(ErrorRecord::stop)), std::byte{1});
  }

  /// Every argument is the slot's data, which is returned.
  HostBytes run(const Module& module, std::size_t items, Executor& executor) {
    const BufferRange any_buffer;
    for (const LoadedKernel& kernel : runtime_.kernels().of(module)) {
      const std::vector arguments(kernel.info->argument_count, Argument{&any_buffer});
      if (arguments.empty()) continue;  // Nobody can launch it.
      commands_.launch(kernel, {module, kernel.index, items, arguments},
                       std::vector(arguments.size(), data_));
    }
    HostBytes data = runtime_.host_pool().acquire(data_.extent.bytes);
    commands_.read(data_, data);
    executor.serve(0, nullptr);
    executor.run_all(commands_);
    executor.read_errors(lease_.slot());
    executor.finish(Executor::Times::dropped);
    return data;
  }

 private:
  Runtime& runtime_;
  const Arena::Lease lease_;
  const Place data_;
  CommandList commands_;
};

std::string self_test_difference(Runtime& runtime, Executor& executor, const Module& module) {
  const auto answers_of = [&](Runtime& on, Executor& its_executor) {
    return elements_of<u32>(Bench(on, self_test_items * self_test_words * sizeof(u32))
                                .run(module, self_test_items, its_executor));
  };
  const HostBuffer<u32> given = answers_of(runtime, executor);
  const std::shared_ptr<Runtime> host = runtime.reference();
  Executor on_host(*host);
  const HostBuffer<u32> known = answers_of(*host, on_host);
  const auto [wrong, right] = std::ranges::mismatch(given, known);
  if (wrong == given.end()) return {};
  const auto word = static_cast<std::size_t>(wrong - given.begin());
  return fmt::format("in {}, answer {} for item {} is {:#010x} against {:#010x}", module.name,
                     word / self_test_items, word % self_test_items, *wrong, *right);
}

}  // namespace

void prove(Runtime& runtime, std::string_view subject, std::span<const Module* const> modules,
           const Trial& trial) {
  const DeviceInfo& device = runtime.device().info();
  std::string key = fmt::format("{}\n", subject);
  for (const Module* module : modules) key += as_built(runtime, *module);
  const Verdicts verdicts(device, runtime.settings());
  std::optional<std::string> verdict = verdicts.find(key);
  // A device is never given up for what it did in an earlier run.
  if (!verdict || (verdict != passed && !runtime.proof_rules().only_warns)) {
    const std::string difference = trial();
    verdicts.keep(key, verdict.emplace(difference.empty() ? passed : difference));
  }
  if (verdict == passed) return;
  const std::string message =
      fmt::format("the device {} failed its proof, and does not give the CPU's bits: {}",
                  device.name, *verdict);
  if (runtime.proof_rules().only_warns)
    return runtime.log().warning(message + ". It runs, because it was asked for");
  runtime.watchdog().fail(WrongAnswer(message));
  throw WrongAnswer(message);
}

void run_self_test(Runtime& runtime, Executor& executor) {
  const Module* const module = runtime.parts().registry.self_test_module();
  if (module == nullptr) return;
  prove(runtime, "self-test", {&module, 1},
        [&] { return self_test_difference(runtime, executor, *module); });
}

void launch_each_kernel(Runtime& runtime, Executor& executor, const Module& module) {
  Bench bench(runtime, buffer_alignment);
  bench.switch_bodies_off();
  bench.run(module, 1, executor);
}

}  // namespace gpureco::detail
