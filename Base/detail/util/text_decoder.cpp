#include "Base/detail/util/text_decoder.hpp"

#include <iconv.h>

#include <cstdint>
#include <utility>

#include "Base/error.hpp"

namespace gpureco::detail {

TextDecoder::TextDecoder(std::string& start) {
  using namespace std::string_view_literals;
  constexpr std::pair<std::string_view, const char*> marks[] = {{"\xEF\xBB\xBF", ""},
                                                                {"\xFF\xFE\0\0"sv, "UTF-32LE"},
                                                                {"\0\0\xFE\xFF"sv, "UTF-32BE"},
                                                                {"\xFF\xFE", "UTF-16LE"},
                                                                {"\xFE\xFF", "UTF-16BE"}};
  for (const auto& [mark, encoding] : marks) {
    if (!start.starts_with(mark)) continue;
    start.erase(0, mark.size());
    encoding_ = encoding;
    break;
  }
  if (encoding_.empty()) return;
  iconv_t converter = iconv_open("UTF-8", encoding_.c_str());
  if (reinterpret_cast<std::intptr_t>(converter) == -1) {
    throw Error(ErrorKind::input,
                "this system cannot convert " + encoding_ + "; save files as UTF-8");
  }
  converter_.reset(converter, iconv_close);
}

std::string TextDecoder::take(std::string& bytes) const {
  if (!converter_) return std::exchange(bytes, {});
  std::string text(2 * bytes.size(), '\0');  // Two bytes become three at most.
  char* in = bytes.data();
  char* out = text.data();
  std::size_t in_left = bytes.size();
  std::size_t out_left = text.size();
  iconv(converter_.get(), &in, &in_left, &out, &out_left);
  bytes.erase(0, bytes.size() - in_left);
  text.resize(text.size() - out_left);
  return text;
}

}  // namespace gpureco::detail
