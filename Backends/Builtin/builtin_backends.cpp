#include "Backends/Cpu/cpu_backend.hpp"
#include "Backends/OpenCL/settings.hpp"
#include "Backends/backend_library.hpp"
#include "Base/registry.hpp"
#include "gpureco_rehearsal_kernels.hpp"
#include "gpureco_self_test.hpp"

namespace gpureco {

BackendRegistry builtin_backends() {
  BackendRegistry registry;
  registry.add(cpu::backend_entry());
  registry.add({"opencl", opencl::setting::table, [] { return detail::load_backend("opencl"); }});
  registry.set_endless_module(detail::rehearsal::module());
  registry.set_self_test_module(detail::self_test::module());
  return registry;
}

}  // namespace gpureco
