// What the tests of the readers share.
#pragma once

#include <gmock/gmock.h>
#include <zlib.h>

#include "Base/error.hpp"
#include "Standalone/Io/format.hpp"
#include "test/support/environment.hpp"

namespace gpureco::test {

inline std::string gzipped(const std::string& text) {
  ScratchFolder folder;
  gzFile file = gzopen(folder.path("text.gz").c_str(), "wb1");
  gzwrite(file, text.data(), static_cast<unsigned>(text.size()));
  gzclose(file);
  return read_file(folder.path("text.gz"));
}

inline std::string repeated(const std::string& text, std::size_t count) {
  std::string all;
  while (count-- > 0) all += text;
  return all;
}

inline io::Texts names_of(const std::vector<io::Source>& events) {
  io::Texts names;
  for (const io::Source& event : events) names.push_back(event.name);
  return names;
}

template <class... Text>
auto fails_with(Text... parts) {
  return ::testing::ThrowsMessage<Error>(::testing::AllOf(::testing::HasSubstr(parts)...));
}

}  // namespace gpureco::test
