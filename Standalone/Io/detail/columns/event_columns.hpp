// The columns that tell the events of one table apart, and those that only look as if they did.
#pragma once

#include <set>

#include "Standalone/Io/detail/columns/read_options.hpp"

namespace gpureco::io::detail {

using Cells = std::vector<std::string_view>;

/// It sees the columns that the format lacks, and their cells only as equal or unequal bytes.
class EventColumns {
 public:
  /// `first_cells` gives some cells from the top of a column. Throws an error that begins with
  /// `place` if a column that the options name is not there.
  EventColumns(Texts names, const std::function<Cells(std::size_t column)>& first_cells,
               const ReadOptions& options, std::string place);

  /// Those that name the event together, such as run and event. The event's own comes last.
  [[nodiscard]] const std::vector<std::size_t>& keys() const { return keys_; }

  /// Takes every row. Events are numbered from 0 in the order of their first rows.
  void watch(const Cells& cells, std::size_t event);
  /// Of a column that cuts an event into a few blocks, which may be events of their own.
  void warn(const Logger& log) const;

 private:
  /// A column in which no value has yet come back after another.
  struct Blocks {
    std::size_t column;
    std::set<std::string, std::less<>> values = {};
    std::string_view last = {};
    std::size_t events_before = 0;  // That had begun when the last block did.
    bool cuts_an_event = false;
  };

  Texts names_;
  std::string place_;
  std::vector<std::size_t> keys_;
  std::vector<Blocks> watched_;
  std::size_t rows_ = 0;
  std::size_t events_ = 0;
};

}  // namespace gpureco::io::detail
