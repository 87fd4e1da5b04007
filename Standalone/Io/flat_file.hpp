// HDF5 files in which each column or array is a dataset of its own, as h5py writes NumPy's.
#pragma once

#include <map>
#include <memory>
#include <optional>
#include <variant>

#include "Base/buffer.hpp"
#include "Standalone/Io/format.hpp"

namespace gpureco::io {
namespace detail {
class ArraySource;
class Hdf5File;
class StagedFile;
struct StoredArray;

/// The type of an array's elements in memory.
struct NumberType {
  bool is_real;
  bool is_signed;
  std::size_t size;
  bool operator==(const NumberType&) const = default;
};

template <class T>
constexpr NumberType number_type{std::is_floating_point_v<T>, std::is_signed_v<T>, sizeof(T)};

using TakePiece = std::function<void(std::size_t first, std::span<const double> values)>;
}  // namespace detail

using Shape = std::vector<std::size_t>;
using Attributes = std::map<std::string, std::variant<std::int64_t, double, std::string>>;

struct ReadLimits {
  std::size_t max_rows = std::size_t{1} << 31;
  std::string key = {};  ///< The setting that raises that limit, if there is one.
  /// Where the values go, such as pinned memory. By default, the heap.
  std::function<HostBuffer<std::byte>(std::size_t bytes)> allocate = {};
};

/// A dataset is named by its path, as "adc" or "particles/px", and found in any letter case, also
/// within a group or as a field of a structured array. Every error is of the kind `input`, and
/// names the file.
///
///     const io::FlatFile file("run.h5");
///     const HostBuffer<const u16> adc = file.read<u16>({.name = "adc", .high = 1023});
class FlatFile {
 public:
  explicit FlatFile(std::string path, ReadLimits limits = {});
  /// Arrays that are in no file get the same checks. `place` stands for the path in errors.
  FlatFile(std::string place, std::shared_ptr<const detail::ArraySource> source, ReadLimits limits);

  [[nodiscard]] const std::string& path() const { return path_; }
  /// An attribute of the root group.
  [[nodiscard]] std::optional<double> number(const std::string& attribute) const;
  /// All that are one number or text. The names of the others are added to `left_out`.
  [[nodiscard]] Attributes attributes(Texts& left_out) const;
  /// The datasets and fields that none of these names finds.
  [[nodiscard]] Texts arrays_beside(const Texts& names) const;
  /// Whether it has no dataset at all.
  [[nodiscard]] bool empty() const;
  [[nodiscard]] bool has(const std::string& name) const;
  [[nodiscard]] Shape shape(const std::string& name) const;
  /// The length of these columns. Throws if some are missing, or unequal, or beyond the limit.
  [[nodiscard]] std::size_t rows(const Texts& names) const;

  /// All values, the last index fastest, from any type of number. Each must be finite, lie in the
  /// format's range and fit T; the format's type is not used.
  template <class T>
  [[nodiscard]] HostBuffer<const T> read(const ColumnFormat& format) const {
    return gpureco::detail::elements_of<T>(read_bytes(format, detail::number_type<T>));
  }
  /// The same in pieces of doubles, checked as the format's type: take(first index, values).
  void read_pieces(const ColumnFormat& format, const detail::TakePiece& take) const;
  /// Uninitialised, and from where `read` takes its memory.
  template <class T>
  [[nodiscard]] HostBuffer<T> allocate(std::size_t count) const {
    return gpureco::detail::elements_of<T>(allocate_bytes(count * sizeof(T)));
  }

  [[noreturn]] void fail(std::string_view cause) const;

 private:
  /// Puts the file and this name before an error of the call.
  template <class Call>
  auto at(std::string_view name, const Call& call) const;
  [[nodiscard]] const detail::StoredArray* find(const std::string& name) const;
  [[nodiscard]] const detail::StoredArray& array(const std::string& name) const;
  [[nodiscard]] gpureco::detail::HostBytes read_bytes(const ColumnFormat& format,
                                                      detail::NumberType type) const;
  [[nodiscard]] gpureco::detail::HostBytes allocate_bytes(std::size_t bytes) const;

  std::string path_;
  ReadLimits limits_;
  std::shared_ptr<const detail::ArraySource> file_;
  std::shared_ptr<const std::vector<detail::StoredArray>> arrays_;
};

/// The file appears whole or not at all, and equal calls give equal bytes.
class FlatFileWriter {
 public:
  explicit FlatFileWriter(std::string path);
  ~FlatFileWriter();

  template <class T>
  void set_attribute(const std::string& name, T number) {
    write_attribute(name, detail::number_type<T>, &number);
  }
  void set_attributes(const Attributes& attributes);
  /// Contiguous, and with the groups on the way. Without a shape it is a column.
  template <class Values>
  void write(const std::string& name, const Values& values, const Shape& shape = {}) {
    using T = std::remove_cvref_t<decltype(*values.data())>;
    write_array(name, detail::number_type<T>, values.data(), values.size(),
                shape.empty() ? Shape{values.size()} : shape);
  }
  void commit();

 private:
  template <class Call>
  void writing(const Call& call);
  void write_attribute(const std::string& name, detail::NumberType type, const void* number);
  void write_array(const std::string& name, detail::NumberType type, const void* values,
                   std::size_t count, const Shape& shape);

  std::string path_;
  std::unique_ptr<detail::StagedFile> staged_;
  std::unique_ptr<detail::Hdf5File> file_;
};

}  // namespace gpureco::io
