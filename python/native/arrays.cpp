#include "python/native/arrays.hpp"

#include <fmt/core.h>

#include <cstring>

#include "Base/kernel/types.h"
#include "Standalone/Io/detail/hdf5/file.hpp"

namespace gpureco::python {
namespace {

py::object values_of(io::Texts texts) {
  py::list all;
  for (const std::string& text : texts) all.append(text_of(text));
  return py::module_::import("numpy").attr("array")(all, "O");
}

py::object values_of(io::Lists lists) {
  const auto split = py::module_::import("numpy").attr("split");
  const py::list rows = split(array_of(std::move(lists.values)), array_of(std::move(lists.ends)));
  return rows[py::slice(0, -1, 1)];
}

template <class T>
py::object values_of(std::vector<T> numbers) {
  return array_of(std::move(numbers));
}

/// A byte order may stand before it, and is then the host's.
char type_code_of(const py::buffer_info& array) { return array.format.back(); }

io::Column column_of(std::string name, py::handle values) {
  if (py::isinstance<py::list>(values)) return {std::move(name), values.cast<io::Texts>()};
  const py::buffer_info array = values.cast<py::buffer>().request();
  switch (type_code_of(array)) {
    case 'f':
      return {std::move(name), elements_in<float>(array)};
    case 'd':
      return {std::move(name), elements_in<double>(array)};
    case 'B': {
      const std::vector<u8> small = elements_in<u8>(array);
      return {std::move(name), std::vector<u16>(small.begin(), small.end())};
    }
    case 'H':
      return {std::move(name), elements_in<std::uint16_t>(array)};
    case 'i':
      return {std::move(name), elements_in<std::int32_t>(array)};
    case 'I':
      return {std::move(name), elements_in<std::uint32_t>(array)};
    default:
      return {std::move(name), elements_in<std::int64_t>(array)};
  }
}

/// The readers copy an array that has the type they want, and take any other as doubles.
class ArraysInMemory : public io::detail::ArraySource {
 public:
  using StoredArray = io::detail::StoredArray;

  ArraysInMemory(const py::dict& arrays, io::Attributes attributes)
      : attributes_(std::move(attributes)) {
    for (const auto& [name, values] : arrays) {
      StoredArray& stored = stored_.emplace_back(StoredArray{name.cast<std::string>(), "", {}, {}});
      if (py::isinstance<py::list>(values)) continue;
      py::buffer_info array = values.cast<py::buffer>().request();
      const char code = type_code_of(array);
      stored.shape.assign(array.shape.begin(), array.shape.end());
      stored.type = {code == 'f' || code == 'd', code >= 'a', std::size_t(array.itemsize)};
      buffers_.emplace(stored.dataset, std::move(array));
    }
  }

  std::optional<std::string> attribute(const std::string& name) const override {
    if (!attributes_.contains(name)) return {};
    return std::visit([](const auto& value) { return fmt::format("{}", value); },
                      attributes_.at(name));
  }

  std::map<std::string, std::optional<io::Type>> attribute_types() const override {
    constexpr std::array alternatives = {io::Type::i64, io::Type::f64, io::Type::text};
    std::map<std::string, std::optional<io::Type>> types;
    for (const auto& [name, value] : attributes_) types[name] = alternatives.at(value.index());
    return types;
  }

  std::vector<StoredArray> arrays() const override { return stored_; }

  void read_array(const StoredArray& array, io::detail::NumberType type,
                  void* values) const override {
    const py::buffer_info& buffer = buffers_.at(array.dataset);
    std::memcpy(values, buffer.ptr, static_cast<std::size_t>(buffer.size) * type.size);
  }

  void read_pieces(const StoredArray& array, const io::detail::TakePiece& take) const override {
    constexpr std::size_t piece = 4096;
    const py::buffer_info& buffer = buffers_.at(array.dataset);
    const auto count = static_cast<std::size_t>(buffer.size);
    const auto read = [&]<class T>(T) {
      const auto* const all = static_cast<const T*>(buffer.ptr);
      for (std::size_t i = 0; array.type == io::detail::number_type<T> && i < count; i += piece) {
        take(i, std::vector<double>(all + i, all + std::min(i + piece, count)));
      }
    };
    std::apply([&](auto... number) { (read(number), ...); },
               std::tuple<u8, u16, u32, std::int32_t, std::int64_t, float, double>());
  }

 private:
  io::Attributes attributes_;
  std::vector<StoredArray> stored_;
  std::map<std::string, py::buffer_info> buffers_;
};

}  // namespace

io::FlatFile flat_file_of(const py::dict& arrays, io::Attributes attributes, std::string place,
                          io::ReadLimits limits) {
  return {std::move(place), std::make_shared<ArraysInMemory>(arrays, std::move(attributes)),
          std::move(limits)};
}

py::object array_of(Memory memory, const std::string& dtype) {
  return py::module_::import("numpy").attr("frombuffer")(std::move(memory), dtype);
}

py::dict columns_of(io::Table table) {
  py::dict columns;
  for (io::Column& column : table.columns) {
    columns[text_of(column.name)] =
        std::visit([](auto& values) { return values_of(std::move(values)); }, column.values);
  }
  return columns;
}

py::dict dict_of(const io::Attributes& attributes) {
  py::dict all;
  for (const auto& [name, value] : attributes) {
    const auto* const text = std::get_if<std::string>(&value);
    all[text_of(name)] = text == nullptr ? py::cast(value) : py::object(text_of(*text));
  }
  return all;
}

io::Table table_of(const py::dict& columns, std::string place) {
  io::Table table{{}, std::move(place)};
  for (const auto& [name, values] : columns) {
    table.columns.push_back(column_of(name.cast<std::string>(), values));
  }
  return table;
}

void bind_arrays(py::module_& module) {
  py::class_<Memory>(module, "Memory", py::buffer_protocol()).def_buffer([](const Memory& memory) {
    // NumPy takes a null address for a request to allocate.
    const void* first = memory.bytes.data();
    if (first == nullptr) first = &memory;
    return py::buffer_info(static_cast<std::uint8_t*>(const_cast<void*>(first)),
                           std::ssize(memory.bytes), memory.is_constant);
  });
}

}  // namespace gpureco::python
