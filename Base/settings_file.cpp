// Settings as INI text: reading and writing.
#include <fmt/core.h>

#include <algorithm>
#include <cerrno>
#include <cstdio>
#include <memory>
#include <system_error>

#include "Base/detail/util/setting_keys.hpp"
#include "Base/detail/util/text.hpp"
#include "Base/error.hpp"
#include "Base/settings.hpp"

namespace gpureco {
namespace {

constexpr std::size_t max_file_bytes = 1 << 20;
constexpr std::size_t max_quoted_line = 60;

[[noreturn]] void throw_in_file(std::string_view place, std::string_view problem) {
  throw Error(ErrorKind::settings, fmt::format("{}: {}", place, problem));
}

std::string read_settings_file(const std::string& path) {
  const auto close = [](std::FILE* open) { std::fclose(open); };
  const std::unique_ptr<std::FILE, decltype(close)> file(std::fopen(path.c_str(), "rbe"), close);
  std::string text;
  for (char block[BUFSIZ]; file && text.size() <= max_file_bytes;) {
    const std::size_t got = std::fread(block, 1, sizeof block, file.get());
    if (got == 0) break;
    text.append(block, got);
  }
  if (!file || std::ferror(file.get()) != 0) {
    throw_in_file(path, "cannot read the settings file: " + std::generic_category().message(errno));
  }
  if (text.size() > max_file_bytes) throw_in_file(path, "over 1 MiB; this is not a settings file");
  return text;
}

void append_utf8(std::string& text, char32_t code) {
  constexpr char32_t first_of_length[] = {0x80, 0x800, 0x10000};
  constexpr char32_t lead[] = {0x00, 0xC0, 0xE0, 0xF0};
  const auto more = std::ranges::count_if(first_of_length, [&](char32_t c) { return code >= c; });
  text += static_cast<char>(lead[more] | code >> (6 * more));
  for (auto i = more - 1; i >= 0; --i) text += static_cast<char>(0x80 | (code >> (6 * i) & 0x3F));
}

std::string from_utf16(std::string_view bytes, bool big_endian) {
  const auto unit_at = [&](std::size_t i) {
    const auto byte = [&](bool second) { return static_cast<unsigned char>(bytes[i + second]); };
    return static_cast<char32_t>(byte(!big_endian) << 8 | byte(big_endian));
  };
  std::string text;
  for (std::size_t i = 0; i + 1 < bytes.size(); i += 2) {
    char32_t code = unit_at(i);
    const bool starts_pair = (code & 0xFC00) == 0xD800 && i + 3 < bytes.size();
    if (starts_pair) code = 0x10000 + ((code & 0x3FF) << 10 | (unit_at(i += 2) & 0x3FF));
    append_utf8(text, code);
  }
  return text;
}

void replace_all(std::string& text, std::string_view from, std::string_view to) {
  std::string result;
  std::size_t done = 0;
  for (std::size_t at = 0; (at = text.find(from, done)) != text.npos; done = at + from.size()) {
    result.append(text, done, at - done).append(to);
  }
  text = result.append(text, done);
}

/// UTF-8 with plain line ends and spaces, from whatever an editor saved.
std::string plain_text(std::string_view saved) {
  const bool big_endian = saved.starts_with("\xFE\xFF");
  const bool is_utf16 = big_endian || saved.starts_with("\xFF\xFE");
  std::string text = is_utf16 ? from_utf16(saved, big_endian) : std::string(saved);
  replace_all(text, "\xEF\xBB\xBF", "");  // byte order mark
  replace_all(text, "\xC2\xA0", " ");     // no-break space
  replace_all(text, "\r\n", "\n");
  replace_all(text, "\r", "\n");
  return text;
}

bool starts_comment(char letter) { return letter == '#' || letter == ';'; }

/// A comment begins the text or follows a blank, so that a value such as "a#1" stays whole.
std::string_view without_comment(std::string_view text) {
  for (std::size_t i = 0; i < text.size(); ++i) {
    const bool after_blank = i == 0 || text[i - 1] == ' ' || text[i - 1] == '\t';
    if (after_blank && starts_comment(text[i])) return detail::trimmed(text.substr(0, i));
  }
  return detail::trimmed(text);
}

char unescaped(char letter) { return letter == 'n' ? '\n' : letter == 'r' ? '\r' : letter; }

std::string unquoted(std::string_view text, std::string_view place) {
  if (!text.starts_with('"') && !text.starts_with('\'')) return std::string(without_comment(text));
  const char quote = text.front();
  std::string value;
  std::size_t i = 1;
  for (; i < text.size() && text[i] != quote; ++i) {
    const bool escaped = quote == '"' && text[i] == '\\' && i + 1 < text.size();
    value += escaped ? unescaped(text[++i]) : text[i];
  }
  if (i == text.size()) throw_in_file(place, "the value's closing quote is missing");
  if (!without_comment(text.substr(i + 1)).empty()) {
    throw_in_file(place, "text follows the value's closing quote");
  }
  return value;
}

std::string quoted_if_needed(std::string value) {
  const bool is_plain = value.find_first_of("#;\"'\n\r") == value.npos;
  if (is_plain && detail::trimmed(value) == value) return value;
  replace_all(value, "\\", "\\\\");
  replace_all(value, "\"", "\\\"");
  replace_all(value, "\n", "\\n");
  replace_all(value, "\r", "\\r");
  return '"' + value + '"';
}

std::string ini_line(std::string_view key, std::string_view value) {
  return fmt::format("{} ={}{}\n", key, value.empty() ? "" : " ",
                     quoted_if_needed(std::string(value)));
}

std::string ini_lines(const Settings::Entries& entries, const Setting& setting) {
  std::string lines;
  for (const auto& [key, entry] : entries) {
    if (detail::is_key_of(setting, key)) lines += ini_line(key, entry.value);
  }
  if (!lines.empty()) return lines;
  const bool is_family = setting.key.ends_with(".*");
  return (is_family ? "# " : "") + ini_line(detail::key_for(setting, "NAME"), setting.preset);
}

}  // namespace

Settings Settings::from_file(const std::string& path) {
  Settings settings;
  settings.load_file(path);
  return settings;
}

Settings& Settings::load_file(const std::string& path) {
  return load_text(read_settings_file(path), path);
}

Settings& Settings::load_text(std::string_view ini, std::string_view file_name) {
  const std::string text = plain_text(ini);
  if (text.find('\0') != text.npos) throw_in_file(file_name, "not a text file; save it as UTF-8");
  std::string prefix;
  std::size_t number = 0;
  for (const std::string_view line : detail::split(text, '\n')) {
    const std::string place = fmt::format("{}:{}", file_name, ++number);
    const std::string_view bare = without_comment(line);
    if (bare.starts_with('[') && bare.ends_with(']')) {
      prefix = detail::trimmed(bare.substr(1, bare.size() - 2));
      if (!prefix.empty()) prefix += '.';
    } else if (bare.find('=') != bare.npos && !bare.starts_with('=')) {
      const std::size_t equals = line.find('=');
      set(prefix + std::string(detail::trimmed(line.substr(0, equals))),
          unquoted(detail::trimmed(line.substr(equals + 1)), place), place);
    } else if (!bare.empty()) {
      throw_in_file(place, fmt::format("expected 'key = value' or '[section]', but found '{}'",
                                       bare.substr(0, max_quoted_line)));
    }
  }
  return *this;
}

std::string Settings::to_ini(std::span<const SettingsTable> tables) const {
  check(tables);
  std::string ini;
  for (const SettingsTable table : tables) {
    for (const Setting& setting : table) {
      ini += fmt::format("{}# {} ({})\n{}", ini.empty() ? "" : "\n", setting.help,
                         accepted_values(setting), ini_lines(entries_, setting));
    }
  }
  return ini;
}

}  // namespace gpureco
