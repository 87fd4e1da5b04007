// Stands in for one call of an OpenCL driver, and never returns.
#include <unistd.h>

extern "C" [[noreturn]] void BLOCKING_CALL() {
  while (true) ::pause();
}
