#include "Standalone/Io/detail/columns/event_columns.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <boost/algorithm/string/case_conv.hpp>
#include <boost/algorithm/string/predicate.hpp>

#include "Base/error.hpp"
#include "Standalone/Io/detail/text/cells.hpp"

namespace gpureco::io::detail {
namespace {

constexpr std::size_t most_blocks = 10'000;

using Indices = std::vector<std::size_t>;

/// Whether it is `word` as in "word_id", "fWordNumber", "iword" or "word/I".
bool is_number_of(std::string_view word, const std::string& name) {
  std::string bare = boost::to_lower_copy(name.substr(0, name.find_first_of("[(/")));
  std::erase_if(bare, [](char c) { return c == ' ' || c == '_' || c == '.' || c == '-'; });
  if (bare.starts_with('f') || bare.starts_with('i')) bare.erase(0, 1);
  constexpr std::string_view endings[] = {"", "id", "idx", "index", "no", "nr", "num", "number"};
  return bare.starts_with(word) && std::ranges::count(endings, bare.substr(word.size())) > 0;
}

bool mostly_repeat(const Cells& cells) {
  return 2 * std::set(cells.begin(), cells.end()).size() <= cells.size();
}

Indices guessed_keys(const Texts& names, const std::function<Cells(std::size_t)>& first_cells) {
  const auto all = [&](const auto& is_wanted) {
    Indices found;
    for (std::size_t i = 0; i < names.size(); ++i) {
      if (is_wanted(i)) found.push_back(i);
    }
    return found;
  };
  const auto is = [&](std::size_t i, const char* word) { return is_number_of(word, names[i]); };
  Indices own = all([&](std::size_t i) { return boost::iequals(names[i], "event"); });
  if (own.empty()) own = all([&](std::size_t i) { return is(i, "event") || is(i, "evt"); });
  if (own.empty()) {
    // These may as well number the rows of a flat tree, or be an energy.
    own = all([&](std::size_t i) {
      return (is(i, "entry") || is(i, "ev")) && mostly_repeat(first_cells(i));
    });
  }
  Indices keys = all([&](std::size_t i) { return !own.empty() && is(i, "run"); });
  keys.insert(keys.end(), own.begin(), own.end());
  return keys;
}

}  // namespace

EventColumns::EventColumns(Texts names, const std::function<Cells(std::size_t)>& first_cells,
                           const ReadOptions& options, std::string place)
    : names_(std::move(names)), place_(std::move(place)) {
  if (options.event_column == "none") return;
  if (options.event_column.empty()) {
    keys_ = guessed_keys(names_, first_cells);
    for (std::size_t i = 0; i < names_.size(); ++i) {
      if (std::ranges::count(keys_, i) == 0) watched_.push_back({i});
    }
    return;
  }
  for (const std::string_view wanted : split_cells(options.event_column, ',')) {
    const auto found = std::ranges::find_if(
        names_, [&](const std::string& name) { return boost::iequals(name, wanted); });
    if (found == names_.end()) {
      throw Error(ErrorKind::input,
                  fmt::format("{}: --event-column names {}, but there is no such "
                              "column beside those of the {}",
                              place_, excerpt(wanted), options.layout.input.name));
    }
    keys_.push_back(static_cast<std::size_t>(found - names_.begin()));
  }
}

void EventColumns::watch(const Cells& cells, std::size_t event) {
  for (auto blocks = watched_.begin(); blocks != watched_.end();) {
    if (rows_ == 0 || cells[blocks->column] != blocks->last) {
      const auto [value, is_new] = blocks->values.emplace(cells[blocks->column]);
      if (!is_new || blocks->values.size() > most_blocks) {
        blocks = watched_.erase(blocks);
        continue;
      }
      blocks->last = *value;
      blocks->events_before = events_;
    }
    blocks->cuts_an_event |= event < blocks->events_before;
    ++blocks;
  }
  ++rows_;
  events_ = std::max(events_, event + 1);
}

void EventColumns::warn(const Logger& log) const {
  std::string keys;
  for (const std::size_t key : keys_) keys += (keys.empty() ? "" : ",") + names_[key];
  for (const Blocks& blocks : watched_) {
    // Blocks are few if there are at least four times as many rows in one as there are blocks.
    const std::size_t count = blocks.values.size();
    if (!blocks.cuts_an_event || 4 * count * count > rows_) continue;
    log.warning(fmt::format(
        "{}: the column {} cuts the rows into {} blocks, but is not used. If it tells events "
        "apart, name it in --event-column; else give --event-column {}",
        place_, excerpt(names_[blocks.column]), count, keys.empty() ? "none" : excerpt(keys)));
    return;
  }
}

}  // namespace gpureco::io::detail
