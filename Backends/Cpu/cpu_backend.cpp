#include "Backends/Cpu/cpu_backend.hpp"

#include <algorithm>

#include "Backends/Cpu/cpu_device.hpp"
#include "Backends/Cpu/host_facts.hpp"
#include "Backends/Cpu/parallel_loop.hpp"
#include "Base/base_settings.hpp"

namespace gpureco::cpu {
namespace {

std::vector<std::string> instruction_sets_for(const Settings& settings) {
  const std::string wanted = settings.text(instruction_set);
  return wanted == "auto" ? supported_instruction_sets() : std::vector{wanted};
}

unsigned threads_for(const Settings& settings) {
  const auto wanted = static_cast<unsigned>(settings.integer(setting::threads));
  return wanted == 0 ? usable_cores() : wanted;
}

class CpuBackend : public backend::Backend {
 public:
  std::vector<DeviceInfo> devices(const Settings& settings, const Logger& /*log*/) override {
    constexpr int bits_in_mebibyte = 20;
    const std::string instructions = instruction_sets_for(settings).back();
    DeviceInfo host;
    host.id = "host";
    host.name = processor_name();
    host.properties = {{"threads", std::to_string(threads_for(settings))},
                       {"instruction set", instructions},
                       {"memory", std::to_string(physical_memory() >> bits_in_mebibyte) + " MiB"}};
    if (std::ranges::count(supported_instruction_sets(), instructions) == 0) {
      host.unusable = "it lacks " + instructions + ", which cpu.instruction_set asks for";
    }
    return {host};
  }

  std::unique_ptr<backend::Device> open(const DeviceInfo& /*device*/, const Settings& settings,
                                        const Logger& log) override {
    return make_device(instruction_sets_for(settings), start_threads(threads_for(settings), log));
  }
};

}  // namespace

BackendEntry backend_entry() {
  static constexpr Setting table[] = {instruction_set};
  return {"cpu", table, [] { return std::make_unique<CpuBackend>(); }, true};
}

}  // namespace gpureco::cpu
