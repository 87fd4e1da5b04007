// Any bytes give an error, or a detector that is valid.
#include <optional>

#include "Base/error.hpp"
#include "Kernels/Tpc/detector_text.hpp"

extern "C" int LLVMFuzzerTestOneInput(const char* data, std::size_t size) {
  std::optional<gpureco::tpc::Detector> detector;
  try {
    detector = gpureco::tpc::detail::parse_detector({data, size}, "detector.ini");
  } catch (const gpureco::Error&) {
    return 0;
  }
  gpureco::tpc::validate(*detector);
  return 0;
}
