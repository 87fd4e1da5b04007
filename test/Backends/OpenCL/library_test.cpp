// Loading a backend's library.
#include "Backends/backend_library.hpp"
#include "test/Backends/OpenCL/fixture.hpp"

namespace gpureco::test {
namespace {

std::string load_error(const std::string& folder, const std::string& name) {
  setenv("GPURECO_BACKEND_PATH", folder.c_str(), 1);
  std::string message = message_of(ErrorKind::no_device, [&] { detail::load_backend(name); });
  unsetenv("GPURECO_BACKEND_PATH");
  return message;
}

TEST(BackendLibrary, OfAnotherReleaseIsRefused) {
  EXPECT_THAT(load_error(FOREIGN_BACKEND_DIR, "foreign"), HasSubstr("is of gpureco 0.0.1"));
}

TEST(BackendLibrary, ThatIsMissingOrDamagedIsNamed) {
  ScratchFolder folder;
  EXPECT_THAT(load_error(folder.path(), "other"), HasSubstr("libgpureco_other.so was not found"));
  const std::string path = folder.write("libgpureco_other.so", "not a library");
  EXPECT_THAT(load_error(folder.path(), "other"), HasSubstr("cannot load " + path));
}

}  // namespace
}  // namespace gpureco::test
