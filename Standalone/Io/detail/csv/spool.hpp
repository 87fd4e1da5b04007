#pragma once

#include <cstdio>
#include <memory>

#include "Standalone/Io/table.hpp"

namespace gpureco::io::detail {

/// Sorts rows into events as they come, in any order. Past 16 MiB it moves them to an unnamed file
/// in the temporary folder, so that memory stays flat however many events there are.
class Spool {
 public:
  /// `empty` has the columns of the rows to come.
  explicit Spool(Table empty, std::size_t most_in_memory = std::size_t{16} << 20)
      : empty_(std::move(empty)), most_in_memory_(most_in_memory) {}

  /// Takes the one row out of `row`. Events are numbered from 0, without gaps. Returns how many
  /// rows this one has now.
  std::size_t take(std::size_t event, Table& row);
  /// In the order in which they came.
  [[nodiscard]] Table rows_of(std::size_t event) const;

 private:
  struct Extent {
    std::uint64_t offset;
    std::size_t bytes;
  };
  struct Bin {
    std::vector<Extent> in_file;
    std::string in_memory;
    std::size_t rows = 0;
  };

  void move_to_file();

  Table empty_;
  std::size_t most_in_memory_;  // bytes
  std::size_t in_memory_ = 0;
  std::vector<Bin> bins_ = {{}};
  std::shared_ptr<std::FILE> file_;
  std::uint64_t file_bytes_ = 0;
};

}  // namespace gpureco::io::detail
