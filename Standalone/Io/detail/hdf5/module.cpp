#include <algorithm>
#include <cstring>
#include <span>

#include "Standalone/Io/detail/hdf5/arrays.hpp"

namespace gpureco::io::detail {
namespace {

constexpr std::size_t chunk_bytes = std::size_t{1} << 20;
/// Of a row or an attribute: what a line of CSV may have.
constexpr std::size_t max_row_bytes = std::size_t{1} << 20;

hid_t type_of(const std::vector<float>&) { return H5T_NATIVE_FLOAT; }
hid_t type_of(const std::vector<double>&) { return H5T_NATIVE_DOUBLE; }
hid_t type_of(const std::vector<std::uint16_t>&) { return H5T_NATIVE_UINT16; }
hid_t type_of(const std::vector<std::int32_t>&) { return H5T_NATIVE_INT32; }
hid_t type_of(const std::vector<std::uint32_t>&) { return H5T_NATIVE_UINT32; }
hid_t type_of(const std::vector<std::int64_t>&) { return H5T_NATIVE_INT64; }

/// For HDF5's iterations.
template <class Info>
herr_t add_name(hid_t, const char* name, const Info*, void* list) {
  static_cast<Texts*>(list)->emplace_back(name);
  return 0;
}

/// Of fixed length, because HDF5 keeps texts of variable length where no checksum covers them.
Handle text_type(std::size_t bytes) {
  Handle type(H5Tcopy(H5T_C_S1));
  check(H5Tset_size(type, std::max<std::size_t>(bytes, 1)));
  check(H5Tset_strpad(type, H5T_STR_NULLPAD));
  check(H5Tset_cset(type, H5T_CSET_UTF8));
  return type;
}

template <class Number>
Handle stored_type(const std::vector<Number>& numbers) {
  return Handle(H5Tcopy(type_of(numbers)));
}

Handle stored_type(const Texts& texts) {
  return text_type(texts.empty() ? 0 : std::ranges::max(texts, {}, &std::string::size).size());
}

/// Visits the numbers or texts of a column. Lists are split before they come here.
template <class AnyColumn, class Use>
void with_values(AnyColumn& column, const Use& use) {
  const auto unless_list = [&]<class Values>(Values& values) {
    if constexpr (!std::is_same_v<const Values, const Lists>) use(values);
  };
  std::visit(unless_list, column.values);
}

/// Where one column lies in the bytes of the rows.
struct Field {
  std::string name;
  Handle type;
  std::size_t offset = 0;
  std::size_t bytes = H5Tget_size(type);

  /// A text of variable length, as h5py stores Python's strings. The row holds a pointer to it.
  [[nodiscard]] bool is_pointer() const { return H5Tis_variable_str(type) > 0; }
};

struct Rows {
  std::vector<char> data;
  std::size_t count = 0;
  std::size_t bytes_each = 0;

  char* at(std::size_t row, const Field& field) {
    return data.data() + row * bytes_each + field.offset;
  }
};

template <class Number>
void put(const std::vector<Number>& numbers, const Field& field, Rows& rows) {
  for (std::size_t i = 0; i < rows.count; ++i) {
    std::memcpy(rows.at(i, field), &numbers[i], sizeof(Number));
  }
}

void put(const Texts& texts, const Field& field, Rows& rows) {
  for (std::size_t i = 0; i < rows.count; ++i) texts[i].copy(rows.at(i, field), field.bytes);
}

template <class Number>
void append(std::vector<Number>& numbers, const Field& field, Rows& rows) {
  std::vector<char> packed(rows.count * std::max(field.bytes, sizeof(Number)));
  for (std::size_t i = 0; i < rows.count; ++i) {
    std::memcpy(&packed[i * field.bytes], rows.at(i, field), field.bytes);
  }
  check(H5Tconvert(field.type, type_of(numbers), rows.count, packed.data(), nullptr, H5P_DEFAULT));
  numbers.resize(numbers.size() + rows.count);
  std::memcpy(&numbers[numbers.size() - rows.count], packed.data(), rows.count * sizeof(Number));
}

void append(Texts& texts, const Field& field, Rows& rows) {
  const bool is_pointer = field.is_pointer();
  for (std::size_t i = 0; i < rows.count; ++i) {
    const char* text = rows.at(i, field);
    if (is_pointer) std::memcpy(static_cast<void*>(&text), rows.at(i, field), sizeof text);
    if (text == nullptr) text = "";
    texts.emplace_back(text, is_pointer ? std::strlen(text) : ::strnlen(text, field.bytes));
  }
}

/// Empty, and of a type that holds the field's values.
std::optional<Column> column_for(const Field& field) {
  const H5T_class_t kind = H5Tget_class(field.type);
  if (kind == H5T_STRING) return Column{field.name, Texts()};
  if (kind == H5T_FLOAT && field.bytes <= sizeof(float))
    return Column{field.name, std::vector<float>()};
  if (kind == H5T_FLOAT) return Column{field.name, std::vector<double>()};
  if (kind == H5T_INTEGER || kind == H5T_ENUM)
    return Column{field.name, std::vector<std::int64_t>()};
  return {};
}

std::vector<Field> fields_of(hid_t type) {
  std::vector<Field> fields;
  if (H5Tget_class(type) != H5T_COMPOUND) {
    fields.push_back({"", Handle(H5Tcopy(type))});
    return fields;
  }
  for (unsigned i = 0; i < static_cast<unsigned>(check(H5Tget_nmembers(type))); ++i) {
    const std::unique_ptr<char, herr_t (*)(void*)> name(H5Tget_member_name(type, i), H5free_memory);
    if (!name) fail(last_cause());
    fields.push_back(
        {name.get(), Handle(H5Tget_member_type(type, i)), H5Tget_member_offset(type, i)});
    if (fields.back().offset + fields.back().bytes > H5Tget_size(type)) {
      fail("a column lies outside its row, so the file is damaged");
    }
  }
  return fields;
}

Handle row_type(std::span<const Field> fields) {
  if (fields.front().name.empty()) return Handle(H5Tcopy(fields.front().type));
  Handle type(H5Tcreate(H5T_COMPOUND, fields.back().offset + fields.back().bytes));
  for (const Field& f : fields) check(H5Tinsert(type, f.name.c_str(), f.offset, f.type));
  return type;
}

Handle open_file(const std::string& path, Access access) {
  const LibraryLock lock;
  const Handle options(H5Pcreate(H5P_FILE_ACCESS));
  // Shared file systems often have no locks, and a file is never read while we write it.
  check(H5Pset_file_locking(options, false, true));
  if (access == Access::read) return Handle(H5Fopen(path.c_str(), H5F_ACC_RDONLY, options));
  // The first format in which every index and header has a checksum.
  check(H5Pset_libver_bounds(options, H5F_LIBVER_V110, H5F_LIBVER_V110));
  return Handle(H5Fcreate(path.c_str(), H5F_ACC_TRUNC, timeless(H5P_FILE_CREATE), options));
}

class OpenFile final : public Hdf5File {
 public:
  OpenFile(const std::string& path, Access access) : file_(open_file(path, access)) {}

  [[nodiscard]] std::optional<std::string> attribute(const std::string& name) const override {
    const LibraryLock lock;
    if (check(H5Aexists(file_, name.c_str())) == 0) return {};
    const Handle attribute(H5Aopen(file_, name.c_str(), H5P_DEFAULT));
    const Handle type(H5Aget_type(attribute));
    const bool is_single = H5Sget_simple_extent_npoints(Handle(H5Aget_space(attribute))) == 1;
    if (is_single && H5Tget_class(type) == H5T_INTEGER) {
      std::int64_t number = 0;
      check(H5Aread(attribute, H5T_NATIVE_INT64, &number));
      return std::to_string(number);
    }
    if (is_single && H5Tget_class(type) == H5T_FLOAT) {
      return H5Tget_size(type) > sizeof(float) ? digits_of<double>(attribute)
                                               : digits_of<float>(attribute);
    }
    if (!is_single || H5Tget_class(type) != H5T_STRING || H5Tget_size(type) > max_row_bytes) {
      fail("the attribute " + name + " is neither a number nor a text");
    }
    if (check(H5Tis_variable_str(type)) > 0) {
      char* text = nullptr;
      check(H5Aread(attribute, type, static_cast<void*>(&text)));
      const std::unique_ptr<char, herr_t (*)(void*)> owner(text, H5free_memory);
      return text == nullptr ? "" : text;
    }
    std::string text(H5Tget_size(type), '\0');
    check(H5Aread(attribute, type, text.data()));
    return text.substr(0, text.find('\0'));
  }

  [[nodiscard]] std::map<std::string, std::optional<Type>> attribute_types() const override {
    const LibraryLock lock;
    Texts names;
    check(H5Aiterate2(file_, H5_INDEX_NAME, H5_ITER_NATIVE, nullptr, add_name, &names));
    std::map<std::string, std::optional<Type>> types;
    for (const std::string& name : names) {
      const Handle attribute(H5Aopen(file_, name.c_str(), H5P_DEFAULT));
      const H5T_class_t kind = H5Tget_class(Handle(H5Aget_type(attribute)));
      std::optional<Type>& type = types[name];
      if (H5Sget_simple_extent_npoints(Handle(H5Aget_space(attribute))) != 1) continue;
      if (kind == H5T_INTEGER) type = Type::i64;
      if (kind == H5T_FLOAT) type = Type::f64;
      if (kind == H5T_STRING) type = Type::text;
    }
    return types;
  }

  [[nodiscard]] bool has(const std::string& path) const override {
    const LibraryLock lock;
    const std::size_t slash = path.rfind('/');
    if (slash != std::string::npos && !has_group(path.substr(0, slash))) return false;
    if (check(H5Lexists(file_, path.c_str(), H5P_DEFAULT)) == 0) return false;
    H5L_info_t link;
    check(H5Lget_info(file_, path.c_str(), &link, H5P_DEFAULT));
    if (link.type != H5L_TYPE_HARD && H5Oexists_by_name(file_, path.c_str(), H5P_DEFAULT) <= 0) {
      fail(path + " is a link to a file or an object that is not there");
    }
    return true;
  }

  [[nodiscard]] Texts members(const std::string& group) const override {
    const LibraryLock lock;
    Texts names;
    if (group != "/" && !has_group(group)) return names;
    check(H5Literate_by_name(file_, group.c_str(), H5_INDEX_NAME, H5_ITER_NATIVE, nullptr, add_name,
                             &names, H5P_DEFAULT));
    return names;
  }

  [[nodiscard]] std::size_t rows(const std::string& path) const override {
    const LibraryLock lock;
    const Handle space(H5Dget_space(Handle(H5Dopen2(file_, path.c_str(), H5P_DEFAULT))));
    if (H5Sget_simple_extent_ndims(space) != 1) {
      fail("expected a table with named columns, such as a structured array of numpy");
    }
    return static_cast<std::size_t>(check(H5Sget_simple_extent_npoints(space)));
  }

  [[nodiscard]] std::vector<Column> read(const std::string& path, bool whole) const override {
    const LibraryLock lock;
    const std::size_t total = rows(path);
    const Handle dataset = open_whole(file_, path);
    const Handle type(H5Dget_type(dataset));
    const Handle space(H5Dget_space(dataset));
    std::vector<Field> fields;
    std::vector<Column> table;
    for (Field& field : fields_of(type)) {
      if (std::optional<Column> column = column_for(field)) {
        table.push_back(std::move(*column));
        fields.push_back(std::move(field));
      } else if (whole) {
        fail("the column '" + field.name + "' holds neither numbers nor texts");
      }
    }
    Rows block{.data = {}, .bytes_each = H5Tget_size(type)};
    if (block.bytes_each > max_row_bytes) fail("a row is longer than the limit of 1 MiB");
    const bool may_hold_pointers = H5Tget_nmembers(type) > std::ssize(fields) ||
                                   std::ranges::any_of(fields, &Field::is_pointer);
    const std::size_t step = rows_at_once(dataset, block.bytes_each);
    for (hsize_t first = 0; first < total; first += step) {
      const hsize_t count = block.count = std::min<std::size_t>(step, total - first);
      block.data.resize(count * block.bytes_each);
      check(H5Sselect_hyperslab(space, H5S_SELECT_SET, &first, nullptr, &count, nullptr));
      const Handle memory(H5Screate_simple(1, &count, nullptr));
      check(H5Dread(dataset, type, memory, space, H5P_DEFAULT, block.data.data()));
      for (std::size_t i = 0; i < fields.size(); ++i) {
        with_values(table[i], [&](auto& values) { append(values, fields[i], block); });
      }
      if (may_hold_pointers) H5Dvlen_reclaim(type, memory, H5P_DEFAULT, block.data.data());
    }
    return table;
  }

  [[nodiscard]] std::vector<StoredArray> arrays() const override {
    const LibraryLock lock;
    std::vector<StoredArray> all;
    list_arrays("", all);
    return all;
  }

  void read_array(const StoredArray& array, NumberType type, void* values) const override {
    const LibraryLock lock;
    check(H5Dread(dataset_of(array), memory_type(array, type), H5S_ALL, H5S_ALL, H5P_DEFAULT,
                  values));
  }

  void read_pieces(const StoredArray& array, const TakePiece& take) const override {
    const LibraryLock lock;
    read_as_doubles(dataset_of(array), array, take);
  }

  void write_array(const StoredArray& array, const void* values) override {
    const LibraryLock lock;
    make_groups(array.dataset);
    store_array(file_, array, values);
  }

  void set_attribute(const std::string& name, const std::string& text) override {
    const LibraryLock lock;
    write_attribute(name, text_type(text.size()), text.c_str());
  }

  void set_attribute(const std::string& name, NumberType type, const void* number) override {
    const LibraryLock lock;
    write_attribute(name, native_type(type), number);
  }

  void write(const std::string& path, std::span<const Column* const> columns) override {
    const LibraryLock lock;
    std::vector<Field> fields;
    Rows rows{.data = {}, .count = columns.front()->size()};
    for (const Column* column : columns) {
      with_values(*column, [&](const auto& values) {
        fields.push_back({column->name, stored_type(values), rows.bytes_each});
      });
      rows.bytes_each += fields.back().bytes;
    }
    rows.data.resize(rows.count * rows.bytes_each);
    for (std::size_t i = 0; i < fields.size(); ++i) {
      with_values(*columns[i], [&](const auto& values) { put(values, fields[i], rows); });
    }
    make_groups(path);
    write_rows(path, row_type(fields), rows);
  }

  void close() override {
    const LibraryLock lock;
    check(H5Fclose(file_.release()));
  }

 private:
  [[nodiscard]] bool has_group(const std::string& path) const {
    if (!has(path)) return false;
    if (H5Iget_type(Handle(H5Oopen(file_, path.c_str(), H5P_DEFAULT))) == H5I_GROUP) return true;
    fail(path + " is not a group; a table belongs at events/NAME/TABLE");
  }

  /// A link that leads nowhere is passed over.
  void list_arrays(const std::string& group, std::vector<StoredArray>& arrays) const {
    for (const std::string& name : members(group.empty() ? "/" : group)) {
      const std::string path = group.empty() ? name : group + "/" + name;
      if (H5Oexists_by_name(file_, path.c_str(), H5P_DEFAULT) <= 0) continue;
      const Handle object(H5Oopen(file_, path.c_str(), H5P_DEFAULT));
      if (H5Iget_type(object) == H5I_DATASET) add_arrays(object, path, arrays);
      if (H5Iget_type(object) == H5I_GROUP && group.empty()) list_arrays(path, arrays);
    }
  }

  [[nodiscard]] Handle dataset_of(const StoredArray& array) const {
    return open_whole(file_, array.dataset);
  }

  void write_attribute(const std::string& name, hid_t type, const void* value) {
    const Handle single(H5Screate(H5S_SCALAR));
    const Handle attribute(H5Acreate2(file_, name.c_str(), type, single, H5P_DEFAULT, H5P_DEFAULT));
    check(H5Awrite(attribute, type, value));
  }

  void make_groups(const std::string& path) {
    const Handle names(H5Pcreate(H5P_LINK_CREATE));
    check(H5Pset_char_encoding(names, H5T_CSET_UTF8));
    for (std::size_t end = path.find('/'); end != path.npos; end = path.find('/', end + 1)) {
      const std::string group = path.substr(0, end);
      if (has(group)) continue;
      const Handle made(
          H5Gcreate2(file_, group.c_str(), names, timeless(H5P_GROUP_CREATE), H5P_DEFAULT));
    }
  }

  void write_rows(const std::string& path, hid_t type, const Rows& rows) {
    const hsize_t count = rows.count;
    const Handle layout = timeless(H5P_DATASET_CREATE);
    if (count > 0) {
      // Equal chunks, because the last one takes its full room.
      const hsize_t chunks = 1 + rows.data.size() / chunk_bytes;
      const hsize_t chunk = (count + chunks - 1) / chunks;
      check(H5Pset_chunk(layout, 1, &chunk));
      check(H5Pset_fletcher32(layout));
    }
    const Handle space(H5Screate_simple(1, &count, nullptr));
    Handle dataset(H5Dcreate2(file_, path.c_str(), type, space, H5P_DEFAULT, layout, H5P_DEFAULT));
    if (count > 0) check(H5Dwrite(dataset, type, H5S_ALL, H5S_ALL, H5P_DEFAULT, rows.data.data()));
    check(H5Dclose(dataset.release()));  // Its last chunks are written only now.
  }

  Handle file_;
};

}  // namespace
}  // namespace gpureco::io::detail

GPURECO_EXPORT const char gpureco_release[] = GPURECO_VERSION;

void gpureco_hdf5_open(const std::string& path, gpureco::io::detail::Access access,
                       std::unique_ptr<gpureco::io::detail::Hdf5File>& file) {
  file = std::make_unique<gpureco::io::detail::OpenFile>(path, access);
}
