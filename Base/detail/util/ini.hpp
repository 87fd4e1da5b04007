// INI text, of settings and of any other file. Errors are of the kind `settings`.
#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <utility>

namespace gpureco::detail {

/// Nothing if it cannot be read, with the cause in `errno`. Throws if it is over 1 MiB.
std::optional<std::string> read_ini_file(const std::string& path);

/// "key = value" and a line end, with quotes where the reader needs them.
std::string ini_line(std::string_view key, std::string_view value);

/// A comment begins the text or follows a blank, so that a value such as "a#1" stays whole.
std::string_view without_comment(std::string_view text);

///     for (IniReader ini(bytes, "a.ini"); ini.next();) use(ini.assignment());
class IniReader {
 public:
  /// `bytes` are as an editor saved them.
  IniReader(std::string_view bytes, std::string_view file);

  /// To the next line that is not blank, a comment or a section's name. False at the end.
  bool next();

  [[nodiscard]] const std::string& section() const { return section_; }
  /// With any comment. Valid as long as the reader.
  [[nodiscard]] std::string_view line() const { return line_; }
  /// The key, as "section.key" within a section, and the value. Throws for another kind of line.
  [[nodiscard]] std::pair<std::string, std::string> assignment() const;

  /// "FILE:LINE"; before the first line and after the last, "FILE".
  [[nodiscard]] std::string place() const;
  [[noreturn]] void fail(std::string_view cause) const;

 private:
  [[nodiscard]] std::string unquoted(std::string_view text) const;

  std::string file_;
  std::string text_;
  std::size_t read_ = 0;  // bytes
  std::size_t number_ = 0;
  std::string_view line_;
  std::string section_;
};

}  // namespace gpureco::detail
