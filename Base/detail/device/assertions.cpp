#include "Base/detail/device/assertions.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <charconv>

namespace gpureco::detail {
namespace {

/// Up to the parenthesis that closes the first.
std::string_view call_at(std::string_view text) {
  int depth = 0;
  for (std::size_t i = 0; i < text.size(); ++i) {
    if (text[i] == '(') ++depth;
    if (text[i] == ')' && --depth == 0) return text.substr(0, i + 1);
  }
  return text;
}

}  // namespace

std::string describe_assertion(std::string_view source, u32 line) {
  constexpr std::string_view directive = "#line ";
  std::string found;
  std::string_view file;
  for (u32 number = 1; !source.empty(); ++number) {
    const std::string_view text = source.substr(0, source.find('\n'));
    const std::size_t begin = text.substr(0, text.find("//")).find("GR_ASSERT(");
    if (text.starts_with(directive)) {
      std::from_chars(text.data() + directive.size(), text.data() + text.size(), number);
      --number;
      file = text.substr(0, text.rfind('"')).substr(text.find('"') + 1);
    } else if (begin != std::string_view::npos && !text.starts_with("#define")) {
      // Compilers differ on which line of a call is its __LINE__.
      const std::string_view call = call_at(source.substr(begin));
      if (number <= line && line - number <= std::ranges::count(call, '\n'))
        found += fmt::format("{}{}:{}: {}", found.empty() ? "" : " or ", file, number, call);
    }
    source.remove_prefix(std::min(text.size() + 1, source.size()));
  }
  return (found.empty() ? fmt::format("the assertion in line {}", line) : found) + " failed";
}

}  // namespace gpureco::detail
