// Any bytes give an error, or settings that print as a file that loads back.
#include "Base/settings.hpp"

#include <array>
#include <cstdlib>

#include "Base/error.hpp"

extern "C" int LLVMFuzzerTestOneInput(const char* data, std::size_t size) {
  const std::array tables = {gpureco::base_settings()};
  std::string printed;
  try {
    gpureco::Settings settings;
    settings.load_text({data, size}, "in.ini").check(tables);
    printed = settings.to_ini(tables);
  } catch (const gpureco::Error&) {
    return 0;
  }
  if (gpureco::Settings().load_text(printed, "printed.ini").to_ini(tables) != printed) std::abort();
  return 0;
}
