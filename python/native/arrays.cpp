#include "python/native/arrays.hpp"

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

io::Column column_of(std::string name, py::handle values) {
  if (py::isinstance<py::list>(values)) return {std::move(name), values.cast<io::Texts>()};
  const py::buffer_info array = values.cast<py::buffer>().request();
  switch (array.format.front()) {
    case 'f':
      return {std::move(name), elements_in<float>(array)};
    case 'd':
      return {std::move(name), elements_in<double>(array)};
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

}  // namespace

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
