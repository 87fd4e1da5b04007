#include "Backends/Cpu/cpu_backend.hpp"
#include "Base/registry.hpp"
#include "gpureco_rehearsal_kernels.hpp"

namespace gpureco {

BackendRegistry builtin_backends() {
  BackendRegistry registry;
  registry.add(cpu::backend_entry());
  registry.set_endless_module(detail::rehearsal::module());
  return registry;
}

}  // namespace gpureco
