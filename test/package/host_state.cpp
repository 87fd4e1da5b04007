// A host program with habits of its own, which a Reconstruction must leave alone.
//
//     host_state BACKEND
#ifdef __SSE__
#include <xmmintrin.h>
#endif

#include <cfenv>
#include <clocale>
#include <csignal>
#include <cstdio>
#include <fstream>
#include <sstream>
#include <string>
#include <vector>

#include "Base/reconstruction.hpp"
#include "Kernels/Tpc/tracking.hpp"

namespace {

void on_signal(int /*signal*/) {}

void take_up_habits() {
  static std::vector<char> stack(1 << 16);
  const stack_t signal_stack{stack.data(), 0, stack.size()};
  sigaltstack(&signal_stack, nullptr);
  for (const int signal : {SIGINT, SIGTERM, SIGUSR1, SIGFPE}) std::signal(signal, on_signal);
  std::setlocale(LC_ALL, "C.UTF-8");
  std::fesetround(FE_TOWARDZERO);
#ifdef __SSE__
  _MM_SET_FLUSH_ZERO_MODE(_MM_FLUSH_ZERO_ON);
#endif
}

std::string habits() {
  std::ostringstream text;
  for (int signal = 1; signal <= SIGSYS; ++signal) {
    struct sigaction action {};
    sigaction(signal, nullptr, &action);
    text << signal << '=' << reinterpret_cast<void*>(action.sa_handler) << ' ';
  }
  stack_t signal_stack{};
  sigaltstack(nullptr, &signal_stack);
  text << signal_stack.ss_sp << ' ' << std::setlocale(LC_ALL, nullptr) << ' ' << std::fegetround();
#ifdef __SSE__
  text << ' ' << _MM_GET_FLUSH_ZERO_MODE();
#endif
  return text.str();
}

bool has_loaded_opencl() {
  std::ostringstream maps;
  maps << std::ifstream("/proc/self/maps").rdbuf();
  return maps.str().find("libOpenCL") != std::string::npos;
}

/// With a backend of the host's own, "mine", which borrows the CPU backend's devices.
gpureco::BackendRegistry backends() {
  auto registry = gpureco::builtin_backends();
  registry.add({"mine", {}, registry.entries().front().create});
  return registry;
}

/// Returns the habits while the Reconstruction still lives.
std::string reconstruct(const std::string& backend) {
  namespace tpc = gpureco::tpc;
  gpureco::Reconstruction rec(gpureco::Settings().set("backend", backend), {}, backends());
  auto& tracking = rec.add_chain<tpc::Tracking>(tpc::detector("alice-run3"));
  tracking.submit(std::vector<tpc::Cluster>{{84, 15, 1, 0, 0}}).get();
  std::printf("%s, OpenCL %s\n", rec.device().backend.c_str(),
              has_loaded_opencl() ? "loaded" : "not loaded");
  return habits();
}

}  // namespace

int main(int argc, char** argv) {
  take_up_habits();
  const std::string before = habits();
  const std::string during = reconstruct(argc > 1 ? argv[1] : "auto");
  if (during == before && habits() == before) return 0;
  std::printf("before: %s\nduring: %s\nafter:  %s\n", before.c_str(), during.c_str(),
              habits().c_str());
  return 1;
}
