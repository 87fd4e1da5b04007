// Small text tools that never depend on the locale.
#pragma once

#include <cstddef>
#include <span>
#include <string>
#include <string_view>
#include <vector>

namespace gpureco::detail {

std::string_view trimmed(std::string_view text);
std::string lower_case(std::string_view text);
std::vector<std::string_view> split(std::string_view text, char separator);

/// "a, b, c", or "none".
std::string listed(std::span<const std::string> words);

/// The insertions, deletions and replacements that turn one into the other.
std::size_t edit_distance(std::string_view a, std::string_view b);

/// "512 B", "1.5 MiB".
std::string format_bytes(std::size_t bytes);

}  // namespace gpureco::detail
