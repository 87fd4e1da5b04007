#include "Backends/Cpu/cpu_backend.hpp"
#include "Backends/OpenCL/settings.hpp"
#include "Backends/backend_library.hpp"
#include "Base/registry.hpp"
#include "gpureco_rehearsal_kernels.hpp"

namespace gpureco {

BackendRegistry builtin_backends() {
  BackendRegistry registry;
  registry.add(cpu::backend_entry());
  registry.add({"opencl", opencl::setting::table, [] { return detail::load_backend("opencl"); }});
  registry.set_endless_module(detail::rehearsal::module());
  return registry;
}

}  // namespace gpureco
