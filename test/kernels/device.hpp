// A device, and the shortest way to and from it.
#pragma once

#include <gmock/gmock.h>

#include <optional>
#include <vector>

#include "Base/reconstruction.hpp"
#include "library_kernels.hpp"
#include "test/support/backends.hpp"

namespace gpureco::test {

inline auto fails_with(const std::string& text) {
  return testing::ThrowsMessage<Error>(testing::HasSubstr(text));
}

class DeviceTest : public BackendTest {
 protected:
  /// For a program that is to be cached, PoCL compiles every kernel a second time.
  static Settings checked_settings() {
    return settings({"debug.poison=true", "debug.guards=true", "opencl.cache=false"});
  }

  Reconstruction& rec() {
    if (!rec_) rec_.emplace(checked_settings());
    return *rec_;
  }

  template <class T>
  Buffer<T> upload(const std::vector<T>& elements) {
    auto buffer =
        rec().template allocate<T>("buffer" + std::to_string(buffers_++), elements.size());
    rec().fork().write(buffer, elements).synchronize();
    return buffer;
  }

  template <class T>
  std::vector<T> download(const Buffer<T>& buffer) {
    const auto elements = rec().fork().read(buffer).get();
    return {elements.begin(), elements.end()};
  }

  template <class Kernel, class... Given>
  void launch(std::size_t items, const Given&... given) {
    rec().fork().template launch<Kernel>(items, given...).synchronize();
  }

 private:
  std::optional<Reconstruction> rec_;
  int buffers_ = 0;
};

}  // namespace gpureco::test
