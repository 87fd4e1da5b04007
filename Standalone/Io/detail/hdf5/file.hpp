// What the binary needs of the HDF5 library. module.cpp has it, in libgpureco_hdf5.so.
#pragma once

#include <memory>
#include <optional>
#include <span>

#include "Standalone/Io/detail/bytes/optional_module.hpp"
#include "Standalone/Io/flat_file.hpp"

namespace gpureco::io::detail {

/// A dataset, or one field of its rows.
struct StoredArray {
  std::string dataset;
  std::string field;
  Shape shape;
  std::optional<NumberType> type;  ///< Nothing unless it holds numbers.
};

/// What a `FlatFile` reads. Any thread may call it. An error is of the kind `input`, and gives only
/// the cause.
class ArraySource {
 public:
  virtual ~ArraySource() = default;

  /// Of the root group. A number is given as its digits.
  [[nodiscard]] virtual std::optional<std::string> attribute(const std::string& name) const = 0;
  /// Their names, each with i64, f64 or text, or nothing if it is no single value of these.
  [[nodiscard]] virtual std::map<std::string, std::optional<Type>> attribute_types() const = 0;
  /// Those of the root group, and of the groups in it.
  [[nodiscard]] virtual std::vector<StoredArray> arrays() const = 0;
  virtual void read_array(const StoredArray& array, NumberType type, void* values) const = 0;
  virtual void read_pieces(const StoredArray& array, const TakePiece& take) const = 0;
};

class Hdf5File : public ArraySource {
 public:
  [[nodiscard]] virtual bool has(const std::string& path) const = 0;
  [[nodiscard]] virtual Texts members(const std::string& group) const = 0;
  [[nodiscard]] virtual std::size_t rows(const std::string& path) const = 0;
  /// As f32, f64, i64 and text. A plain list is one column without a name. A column of another
  /// kind is an error if the table must be `whole`, and is else left out.
  [[nodiscard]] virtual std::vector<Column> read(const std::string& path, bool whole) const = 0;

  virtual void set_attribute(const std::string& name, const std::string& text) = 0;
  virtual void set_attribute(const std::string& name, NumberType type, const void* number) = 0;
  virtual void write_array(const StoredArray& array, const void* values) = 0;
  /// With checksums, and with the groups on the way. Equal calls give equal bytes.
  virtual void write(const std::string& path, std::span<const Column* const> columns) = 0;
  /// What was written is complete only after this.
  virtual void close() = 0;
};

enum class Access { read, create };

}  // namespace gpureco::io::detail

GPURECO_EXPORT void gpureco_hdf5_open(const std::string& path, gpureco::io::detail::Access access,
                                      std::unique_ptr<gpureco::io::detail::Hdf5File>& file);
