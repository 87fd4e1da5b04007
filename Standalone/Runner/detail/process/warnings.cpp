#include "Standalone/Runner/detail/process/warnings.hpp"

#include <algorithm>
#include <utility>

namespace gpureco::runner::detail {
namespace {

bool differ_only_in_digits(std::string_view a, std::string_view b) {
  for (;; a.remove_prefix(1), b.remove_prefix(1)) {
    for (std::string_view* text : {&a, &b}) {
      text->remove_prefix(std::min(text->find_first_not_of("0123456789"), text->size()));
    }
    if (a.empty() || b.empty() || a.front() != b.front()) return a.empty() && b.empty();
  }
}

}  // namespace

void Warnings::add(Warning warning) {
  if (warning.text.size() > longest_text) {
    warning.text = warning.text.substr(0, longest_text) + "...";
  }
  const auto alike = std::ranges::count_if(
      kept, [&](const Warning& other) { return differ_only_in_digits(other.text, warning.text); });
  if (std::cmp_greater_equal(alike, most_alike)) {
    ++left_out;
    return;
  }
  kept.push_back(std::move(warning));
  if (kept.size() <= most) return;
  kept.erase(kept.begin() + most / 2);
  ++left_out;
}

void WarningLog::add(LogLevel level, std::string_view text) {
  if (level >= LogLevel::warning) add({{{level, std::string(text)}}});
}

void WarningLog::add(Warnings others) {
  const std::scoped_lock lock(mutex_);
  warnings_.left_out += others.left_out;
  for (Warning& warning : others.kept) warnings_.add(std::move(warning));
}

Warnings WarningLog::all() const {
  const std::scoped_lock lock(mutex_);
  return warnings_;
}

Warnings WarningLog::take() {
  const std::scoped_lock lock(mutex_);
  return std::exchange(warnings_, {});
}

}  // namespace gpureco::runner::detail
