// Between NumPy's arrays and ours. They meet in the buffer protocol, so that one build serves every
// version of NumPy.
#pragma once

#include <span>

#include "Standalone/Io/flat_file.hpp"
#include "python/native/binding.hpp"

namespace gpureco::python {

/// Bytes for numpy.frombuffer, which keep their owner alive.
struct Memory {
  template <class T>
  Memory(std::shared_ptr<const void> keeper, std::span<T> elements)
      : owner(std::move(keeper)), bytes(std::as_bytes(elements)), is_constant(std::is_const_v<T>) {}
  template <class T>
  explicit Memory(std::vector<T> elements)
      : Memory(std::make_shared<std::vector<T>>(std::move(elements))) {}

  std::shared_ptr<const void> owner;
  std::span<const std::byte> bytes;
  bool is_constant;

 private:
  template <class T>
  explicit Memory(const std::shared_ptr<std::vector<T>>& all) : Memory(all, std::span(*all)) {}
};

/// `dtype` is NumPy's name for the elements, such as "f".
py::object array_of(Memory memory, const std::string& dtype);

template <class T>
py::object array_of(std::vector<T> numbers) {
  return array_of(Memory(std::move(numbers)), py::format_descriptor<T>::format());
}

template <class T>
py::object array_of(const HostBuffer<const T>& numbers) {
  return array_of(Memory(numbers.owner(), numbers.span()), py::format_descriptor<T>::format());
}

/// A copy of a contiguous array, whose elements must have the size of a T.
template <class T>
std::vector<T> elements_in(const py::buffer_info& array) {
  if (array.itemsize != sizeof(T) || PyBuffer_IsContiguous(array.view(), 'C') == 0) {
    throw Error(ErrorKind::usage, "an array is not contiguous, or has elements of another size");
  }
  const auto* const first = static_cast<const T*>(array.ptr);
  return {first, first + array.size};
}

/// The arrays take over the table's memory.
py::dict columns_of(io::Table table);

/// Each column is a list of texts, or a contiguous array of u8 or a type of `io::Type`.
io::Table table_of(const py::dict& columns, std::string place);

py::dict dict_of(const io::Attributes& attributes);

/// Contiguous arrays, or lists of texts, for the readers of files. It must end with the GIL held.
io::FlatFile flat_file_of(const py::dict& arrays, io::Attributes attributes, std::string place,
                          io::ReadLimits limits = {});

}  // namespace gpureco::python
