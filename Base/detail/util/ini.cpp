#include "Base/detail/util/ini.hpp"

#include <fmt/core.h>

#include <boost/algorithm/string/replace.hpp>
#include <fstream>

#include "Base/detail/util/text.hpp"
#include "Base/detail/util/text_decoder.hpp"
#include "Base/error.hpp"

namespace gpureco::detail {

std::optional<std::string> read_ini_file(const std::string& path) {
  constexpr std::streamsize max_bytes = 1 << 20;
  std::string bytes(max_bytes + 1, '\0');
  std::ifstream file(path, std::ios::binary);
  file.read(bytes.data(), std::ssize(bytes));
  if (!file.is_open() || file.bad()) return {};
  if (file.gcount() <= max_bytes) return bytes.substr(0, static_cast<std::size_t>(file.gcount()));
  throw Error(ErrorKind::settings, path + ": over 1 MiB; this is not an INI file");
}

std::string ini_line(std::string_view key, std::string_view value) {
  std::string text(value);
  if (value.find_first_of("#;\"'\n\r") != value.npos || trimmed(value) != value) {
    for (const auto& [plain, escaped] :
         {std::pair{"\\", "\\\\"}, {"\"", "\\\""}, {"\n", "\\n"}, {"\r", "\\r"}}) {
      boost::replace_all(text, plain, escaped);
    }
    text = '"' + text + '"';
  }
  return fmt::format("{} ={}{}\n", key, text.empty() ? "" : " ", text);
}

std::string_view without_comment(std::string_view text) {
  for (std::size_t i = 0; i < text.size(); ++i) {
    const bool after_blank = i == 0 || text[i - 1] == ' ' || text[i - 1] == '\t';
    if (after_blank && (text[i] == '#' || text[i] == ';')) return trimmed(text.substr(0, i));
  }
  return trimmed(text);
}

IniReader::IniReader(std::string_view bytes, std::string_view file) : file_(file) {
  std::string rest(bytes);
  text_ = TextDecoder(rest).take(rest);
  if (!rest.empty() || text_.find('\0') != text_.npos) fail("not a text file; save it as UTF-8");
  // The first is the byte order mark of a file that was appended, the second a no-break space.
  for (const auto& [saved, plain] :
       {std::pair{"\xEF\xBB\xBF", ""}, {"\xC2\xA0", " "}, {"\r\n", "\n"}, {"\r", "\n"}}) {
    boost::replace_all(text_, saved, plain);
  }
  text_ += '\n';
}

bool IniReader::next() {
  for (std::size_t end = 0; (end = text_.find('\n', read_)) != text_.npos;) {
    line_ = trimmed(std::string_view(text_).substr(read_, end - read_));
    read_ = end + 1;
    ++number_;
    const std::size_t close = line_.find(']');
    if (line_.starts_with('[') && close != line_.npos &&
        without_comment(line_.substr(close + 1)).empty()) {
      section_ = trimmed(line_.substr(1, close - 1));
    } else if (!without_comment(line_).empty()) {
      return true;
    }
  }
  number_ = 0;
  return false;
}

std::pair<std::string, std::string> IniReader::assignment() const {
  constexpr std::size_t longest_shown = 60;
  const std::string_view bare = without_comment(line_);
  const std::size_t equals = bare.find('=');
  if (equals == bare.npos || equals == 0) {
    fail(fmt::format("expected 'key = value' or '[section]', but found '{}'",
                     bare.substr(0, longest_shown)));
  }
  return {
      fmt::format("{}{}{}", section_, section_.empty() ? "" : ".", trimmed(bare.substr(0, equals))),
      unquoted(trimmed(line_.substr(equals + 1)))};
}

std::string IniReader::unquoted(std::string_view text) const {
  if (!text.starts_with('"') && !text.starts_with('\'')) return std::string(without_comment(text));
  const char quote = text.front();
  std::string value;
  std::size_t i = 1;
  for (; i < text.size() && text[i] != quote; ++i) {
    const bool escaped = quote == '"' && text[i] == '\\' && i + 1 < text.size();
    if (escaped) ++i;
    value += escaped && text[i] == 'n' ? '\n' : escaped && text[i] == 'r' ? '\r' : text[i];
  }
  if (i == text.size()) fail("the value's closing quote is missing");
  if (!without_comment(text.substr(i + 1)).empty()) fail("text follows the value's closing quote");
  return value;
}

std::string IniReader::place() const {
  return number_ == 0 ? file_ : fmt::format("{}:{}", file_, number_);
}

void IniReader::fail(std::string_view cause) const {
  throw Error(ErrorKind::settings, fmt::format("{}: {}", place(), cause));
}

}  // namespace gpureco::detail
