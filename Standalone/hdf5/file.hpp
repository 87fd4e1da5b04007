// What the binary needs of the HDF5 library. module.cpp has it, in libgpureco_hdf5.so.
#pragma once

#include <memory>
#include <optional>

#include "Standalone/input/table.hpp"
#include "Standalone/optional_module.hpp"

namespace gpureco::standalone::hdf5 {

/// Any thread may call it. An error is of the kind `input`, and gives only the cause.
class File {
 public:
  virtual ~File() = default;

  /// Of the root group. A number is given as its digits.
  [[nodiscard]] virtual std::optional<std::string> attribute(const std::string& name) const = 0;
  [[nodiscard]] virtual bool has(const std::string& path) const = 0;
  [[nodiscard]] virtual Texts members(const std::string& group) const = 0;
  [[nodiscard]] virtual std::size_t rows(const std::string& path) const = 0;
  /// Only these columns, in any letter case, unless none is named.
  [[nodiscard]] virtual Table read(const std::string& path, const Texts& columns) const = 0;

  virtual void set_attribute(const std::string& name, const std::string& text) = 0;
  virtual void set_attribute(const std::string& name, int number) = 0;
  /// With checksums, and with the groups on the way. Equal calls give equal bytes.
  virtual void write(const std::string& path, const Table& table) = 0;
  /// What was written is complete only after this.
  virtual void close() = 0;
};

enum class Access { read, create };

}  // namespace gpureco::standalone::hdf5

GPURECO_EXPORT void gpureco_hdf5_open(const std::string& path,
                                      gpureco::standalone::hdf5::Access access,
                                      std::unique_ptr<gpureco::standalone::hdf5::File>& file);
