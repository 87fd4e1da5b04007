// Datasets of plain numbers, for the module. The caller holds the library's lock.
#pragma once

#include <algorithm>
#include <array>
#include <charconv>
#include <filesystem>
#include <functional>
#include <numeric>

#include "Standalone/Io/detail/hdf5/file.hpp"
#include "Standalone/Io/detail/hdf5/handle.hpp"

namespace gpureco::io::detail {

inline Handle native_type(NumberType type) {
  if (type.is_real) {
    return Handle(H5Tcopy(type.size == sizeof(float) ? H5T_NATIVE_FLOAT : H5T_NATIVE_DOUBLE));
  }
  Handle whole(H5Tcopy(type.is_signed ? H5T_NATIVE_INT64 : H5T_NATIVE_UINT64));
  check(H5Tset_size(whole, type.size));
  return whole;
}

inline std::optional<NumberType> number_type_of(hid_t type) {
  const H5T_class_t kind = H5Tget_class(type);
  if (kind == H5T_ENUM) return number_type_of(Handle(H5Tget_super(type)));
  if (kind != H5T_FLOAT && kind != H5T_INTEGER) return {};
  const bool is_real = kind == H5T_FLOAT;
  return NumberType{is_real, is_real || H5Tget_sign(type) == H5T_SGN_2, H5Tget_size(type)};
}

inline std::vector<hsize_t> extent_of(hid_t space) {
  std::vector<hsize_t> extent(static_cast<std::size_t>(check(H5Sget_simple_extent_ndims(space))));
  check(H5Sget_simple_extent_dims(space, extent.data(), nullptr));
  return extent;
}

/// From a call that gives the length first, and then the text.
template <class Get>
std::string name_from(const Get& get) {
  std::string name(static_cast<std::size_t>(check(get(nullptr, 0))), '\0');
  check(get(name.data(), name.size() + 1));
  return name;
}

/// HDF5 would read zeros for the parts of a virtual dataset whose files are gone.
inline Handle open_whole(hid_t file, const std::string& path) {
  Handle dataset(H5Dopen2(file, path.c_str(), H5P_DEFAULT));
  const Handle layout(H5Dget_create_plist(dataset));
  std::size_t parts = 0;
  if (H5Pget_layout(layout) == H5D_VIRTUAL) check(H5Pget_virtual_count(layout, &parts));
  for (std::size_t part = 0; part < parts; ++part) {
    namespace fs = std::filesystem;
    const fs::path own = name_from(std::bind_front(H5Fget_name, hid_t{dataset}));
    const fs::path source =
        name_from(std::bind_front(H5Pget_virtual_filename, hid_t{layout}, part));
    const bool is_pattern = source.native().find('%') != std::string::npos;
    if (is_pattern || fs::exists(source) || fs::exists(own.parent_path() / source) ||
        fs::exists(own.parent_path() / source.filename())) {
      continue;
    }
    fail("the data of " + path + " are in the file " + source.string() + ", which is not there");
  }
  return dataset;
}

/// The dataset, or each field of its rows.
inline void add_arrays(hid_t dataset, const std::string& path, std::vector<StoredArray>& arrays) {
  const Handle type(H5Dget_type(dataset));
  const std::vector<hsize_t> extent = extent_of(Handle(H5Dget_space(dataset)));
  const Shape shape(extent.begin(), extent.end());
  if (H5Tget_class(type) != H5T_COMPOUND) {
    arrays.push_back({path, "", shape, number_type_of(type)});
    return;
  }
  for (unsigned i = 0; i < static_cast<unsigned>(check(H5Tget_nmembers(type))); ++i) {
    const std::unique_ptr<char, herr_t (*)(void*)> name(H5Tget_member_name(type, i), H5free_memory);
    if (!name) fail(last_cause());
    arrays.push_back(
        {path, name.get(), shape, number_type_of(Handle(H5Tget_member_type(type, i)))});
  }
}

inline Handle memory_type(const StoredArray& array, NumberType type) {
  if (array.field.empty()) return native_type(type);
  Handle row(H5Tcreate(H5T_COMPOUND, type.size));
  check(H5Tinsert(row, array.field.c_str(), 0, native_type(type)));
  return row;
}

/// Along the first index: whole chunks, so that none is unpacked and checked twice.
inline std::size_t rows_at_once(hid_t dataset, std::size_t row_bytes) {
  constexpr std::size_t piece_bytes = std::size_t{1} << 20;
  const Handle layout(H5Dget_create_plist(dataset));
  hsize_t chunk = 1;
  if (H5Pget_layout(layout) == H5D_CHUNKED) check(H5Pget_chunk(layout, 1, &chunk));
  return chunk * std::max<std::size_t>(piece_bytes / (chunk * row_bytes), 1);
}

inline void read_as_doubles(hid_t dataset, const StoredArray& array, const TakePiece& take) {
  const Handle space(H5Dget_space(dataset));
  const Handle type = memory_type(array, number_type<double>);
  std::vector<hsize_t> count = extent_of(space);
  std::vector<hsize_t> start(count.size());
  const hsize_t rows = count.front();
  const hsize_t each =
      std::accumulate(count.begin() + 1, count.end(), hsize_t{1}, std::multiplies());
  const hsize_t step = rows_at_once(dataset, each * sizeof(double));
  for (std::vector<double> values; start[0] < rows; start[0] += step) {
    count[0] = std::min(step, rows - start[0]);
    values.resize(count[0] * each);
    check(H5Sselect_hyperslab(space, H5S_SELECT_SET, start.data(), nullptr, count.data(), nullptr));
    const Handle memory(H5Screate_simple(static_cast<int>(count.size()), count.data(), nullptr));
    check(H5Dread(dataset, type, memory, space, H5P_DEFAULT, values.data()));
    take(start[0] * each, values);
  }
}

/// The fewest that give the number back, so that 0.2 is 0.2 in either precision.
template <class Real>
std::string digits_of(hid_t attribute) {
  Real number = 0;
  check(H5Aread(attribute, native_type(number_type<Real>), &number));
  std::array<char, 32> digits;
  return {digits.data(), std::to_chars(digits.begin(), digits.end(), number).ptr};
}

/// Without the times of creation, which would make equal results unequal files.
inline Handle timeless(hid_t property_class) {
  Handle list(H5Pcreate(property_class));
  check(H5Pset_obj_track_times(list, false));
  return list;
}

inline void store_array(hid_t file, const StoredArray& array, const void* values) {
  const std::vector<hsize_t> extent(array.shape.begin(), array.shape.end());
  const Handle space(H5Screate_simple(static_cast<int>(extent.size()), extent.data(), nullptr));
  const Handle type = native_type(array.type.value());
  Handle dataset(H5Dcreate2(file, array.dataset.c_str(), type, space, H5P_DEFAULT,
                            timeless(H5P_DATASET_CREATE), H5P_DEFAULT));
  if (H5Sget_simple_extent_npoints(space) > 0)
    check(H5Dwrite(dataset, type, H5S_ALL, H5S_ALL, H5P_DEFAULT, values));
  check(H5Dclose(dataset.release()));
}

}  // namespace gpureco::io::detail
