#include "Standalone/Io/flat_file.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <boost/algorithm/string/predicate.hpp>
#include <boost/algorithm/string/trim.hpp>
#include <boost/mp11/algorithm.hpp>
#include <cmath>
#include <numeric>

#include "Base/error.hpp"
#include "Standalone/Io/detail/columns/checks.hpp"
#include "Standalone/Io/detail/hdf5/event_file.hpp"
#include "Standalone/Io/detail/text/cells.hpp"

namespace gpureco::io {
namespace {

using detail::NumberType;
using detail::StoredArray;

/// Calls `use` with a number of that type.
template <class Use>
void with_number_type(NumberType type, const Use& use) {
  using All = std::tuple<std::uint8_t, std::uint16_t, std::uint32_t, std::uint64_t, std::int8_t,
                         std::int16_t, std::int32_t, std::int64_t, float, double>;
  boost::mp11::mp_for_each<All>([&]<class T>(T number) {
    if (detail::number_type<T> == type) use(number);
  });
}

/// Narrowed to what a T holds, and checked as one.
template <class T>
ColumnFormat format_for(ColumnFormat format) {
  format.type = std::is_integral_v<T> ? Type::i64 : Type::f64;
  format.optional = false;
  format.low = std::max(format.low, static_cast<double>(std::numeric_limits<T>::lowest()));
  format.high = std::min(format.high, static_cast<double>(std::numeric_limits<T>::max()));
  return format;
}

template <class T>
void check_values(const FlatFile& file, const ColumnFormat& format, std::size_t first,
                  std::span<const T> values) {
  const detail::Range range(format);
  const bool must_be_whole = format.type != Type::f32 && format.type != Type::f64;
  for (std::size_t i = 0; i < values.size(); ++i) {
    const auto value = static_cast<double>(values[i]);
    const bool may_be_part = std::is_floating_point_v<T> && must_be_whole;
    if (value >= range.low && value <= range.high && (!may_be_part || value == std::floor(value)))
      continue;
    file.fail(fmt::format("{}[{}] is {}, {}", format.name, first + i, values[i],
                          detail::objection_to(value, format)));
  }
}

/// It stops growing beyond any limit, as the shape of a damaged file may be anything.
std::size_t elements_in(const Shape& shape) {
  constexpr double beyond = 0x1p62;
  const double count = std::accumulate(shape.begin(), shape.end(), 1.0, std::multiplies<double>());
  return static_cast<std::size_t>(std::min(count, beyond));
}

std::string full_name(const StoredArray& array) {
  return array.field.empty() ? array.dataset : array.dataset + "/" + array.field;
}

}  // namespace

template <class Call>
auto FlatFile::at(std::string_view name, const Call& call) const try {
  return call();
} catch (const Error& error) {
  if (error.kind() != ErrorKind::input || std::string_view(error.what()).starts_with(path_ + ": "))
    throw;
  fail(name.empty() ? error.what() : fmt::format("{}: {}", name, error.what()));
}

FlatFile::FlatFile(std::string path, ReadLimits limits)
    : path_(std::move(path)), limits_(std::move(limits)) {
  at("", [&] {
    file_ = detail::open_hdf5(path_, detail::Access::read);
    arrays_ = std::make_shared<const std::vector<StoredArray>>(file_->arrays());
  });
}

FlatFile::FlatFile(std::string place, std::shared_ptr<const detail::ArraySource> source,
                   ReadLimits limits)
    : path_(std::move(place)),
      limits_(std::move(limits)),
      file_(std::move(source)),
      arrays_(std::make_shared<const std::vector<StoredArray>>(file_->arrays())) {}

void FlatFile::fail(std::string_view cause) const {
  throw Error(ErrorKind::input, fmt::format("{}: {}", path_, cause));
}

std::optional<double> FlatFile::number(const std::string& attribute) const {
  const std::optional<std::string> text = at("", [&] { return file_->attribute(attribute); });
  if (!text) return {};
  const std::optional<double> number = detail::parse_number<double>(*text);
  if (number && std::isfinite(*number)) return number;
  fail(fmt::format("the attribute {} is {}, not a finite number", attribute,
                   detail::excerpt(*text)));
}

Attributes FlatFile::attributes(Texts& left_out) const {
  // What HDF5 makes of any larger number.
  constexpr std::int64_t clipped = std::numeric_limits<std::int64_t>::max();
  Attributes all;
  for (const auto& [name, type] : at("", [&] { return file_->attribute_types(); })) {
    const std::string text =
        type ? at("", [&, &key = name] { return *file_->attribute(key); }) : "";
    const std::int64_t whole = type == Type::i64 ? std::stoll(text) : clipped;
    const auto real = detail::parse_number<double>(text);
    if (type == Type::text) {
      all[name] = text;
    } else if (type == Type::f64 && real) {
      all[name] = *real;
    } else if (whole != clipped) {
      all[name] = whole;
    } else {
      left_out.push_back(name);
    }
  }
  return all;
}

Texts FlatFile::arrays_beside(const Texts& names) const {
  Texts others;
  for (const StoredArray& stored : *arrays_) {
    const auto finds_it = [&](const std::string& name) { return find(name) == &stored; };
    if (std::ranges::none_of(names, finds_it)) others.push_back(full_name(stored));
  }
  return others;
}

// The likeliest wins: the very name, then another letter case, then one within a group or table.
const StoredArray* FlatFile::find(const std::string& name) const {
  const std::function<bool(const std::string&)> likenesses[] = {
      [&](const std::string& stored) { return stored == name; },
      [&](const std::string& stored) { return boost::iequals(boost::trim_copy(stored), name); },
      [&](const std::string& stored) { return boost::iends_with(stored, "/" + name); }};
  for (const auto& is_like : likenesses) {
    const auto found = std::ranges::find_if(*arrays_, is_like, full_name);
    if (found == arrays_->end()) continue;
    const auto other = std::ranges::find_if(found + 1, arrays_->end(), is_like, full_name);
    if (other == arrays_->end()) return &*found;
    fail(fmt::format("both {} and {} may be the column '{}'; keep one",
                     detail::excerpt(full_name(*found)), detail::excerpt(full_name(*other)), name));
  }
  return nullptr;
}

const StoredArray& FlatFile::array(const std::string& name) const {
  const StoredArray* found = find(name);
  if (found == nullptr) fail(fmt::format("it is missing '{}'", name));
  if (!found->type) fail(fmt::format("'{}' holds no numbers", name));
  if (found->shape.empty()) fail(fmt::format("'{}' is one number, not an array", name));
  if (elements_in(found->shape) <= limits_.max_rows) return *found;
  fail(fmt::format("'{}' has {} values, more than {}", name, elements_in(found->shape),
                   detail::limit_text(limits_.max_rows, limits_.key)));
}

bool FlatFile::empty() const { return arrays_->empty(); }

bool FlatFile::has(const std::string& name) const { return find(name) != nullptr; }

Shape FlatFile::shape(const std::string& name) const { return array(name).shape; }

std::size_t FlatFile::rows(const Texts& names) const {
  TableFormat missing;
  for (const std::string& name : names) {
    if (!has(name)) missing.columns.push_back({name});
  }
  if (!missing.columns.empty())
    fail("it is missing the column " + detail::missing_columns({}, missing));
  const std::size_t rows = elements_in(shape(names.front()));
  for (const std::string& name : names) {
    const Shape stored = shape(name);
    if (std::ranges::count_if(stored, [](std::size_t n) { return n > 1; }) > 1)
      fail(fmt::format("'{}' has the shape {}, and is no column", name, fmt::join(stored, " by ")));
    if (elements_in(stored) == rows) continue;
    fail(fmt::format("the column '{}' has {} rows, but '{}' has {}", name, elements_in(stored),
                     names.front(), rows));
  }
  return rows;
}

gpureco::detail::HostBytes FlatFile::allocate_bytes(std::size_t bytes) const {
  if (limits_.allocate && bytes > 0) return gpureco::detail::bytes_of(limits_.allocate(bytes));
  const std::shared_ptr<std::byte[]> memory(new std::byte[bytes]);
  return {memory, memory.get(), bytes};
}

void FlatFile::read_pieces(const ColumnFormat& format, const detail::TakePiece& take) const {
  const StoredArray& stored = array(format.name);
  if (elements_in(stored.shape) == 0) return;
  at(format.name, [&] {
    file_->read_pieces(stored, [&](std::size_t first, std::span<const double> values) {
      check_values(*this, format, first, values);
      take(first, values);
    });
  });
}

gpureco::detail::HostBytes FlatFile::read_bytes(const ColumnFormat& format, NumberType type) const {
  const StoredArray& stored = array(format.name);
  const std::size_t count = elements_in(stored.shape);
  gpureco::detail::HostBytes bytes = allocate_bytes(count * type.size);
  with_number_type(type, [&]<class T>(T) {
    const std::span all(reinterpret_cast<T*>(bytes.data), count);
    if (stored.type == type && count > 0) {
      at(format.name, [&] { file_->read_array(stored, type, all.data()); });
      return check_values<T>(*this, format_for<T>(format), 0, all);
    }
    // HDF5's own conversion would clip and round in silence.
    read_pieces(format_for<T>(format), [&](std::size_t first, std::span<const double> values) {
      for (const double value : values) all[first++] = static_cast<T>(value);
    });
  });
  return bytes;
}

template <class Call>
void FlatFileWriter::writing(const Call& call) try {
  call();
} catch (const Error& error) {
  if (error.kind() != ErrorKind::input) throw;
  throw std::runtime_error(fmt::format("cannot write {}: {}", path_, error.what()));
}

FlatFileWriter::FlatFileWriter(std::string path)
    : path_(std::move(path)), staged_(std::make_unique<detail::StagedFile>(path_)) {
  writing([&] { file_ = detail::open_hdf5(staged_->path(), detail::Access::create); });
}

FlatFileWriter::~FlatFileWriter() = default;

void FlatFileWriter::write_attribute(const std::string& name, NumberType type, const void* number) {
  writing([&] { file_->set_attribute(name, type, number); });
}

void FlatFileWriter::set_attributes(const Attributes& attributes) {
  for (const auto& [name, value] : attributes) {
    if (const auto* whole = std::get_if<std::int64_t>(&value)) set_attribute(name, *whole);
    if (const auto* real = std::get_if<double>(&value)) set_attribute(name, *real);
    if (const auto* text = std::get_if<std::string>(&value))
      writing([&, &key = name] { file_->set_attribute(key, *text); });
  }
}

void FlatFileWriter::write_array(const std::string& name, NumberType type, const void* values,
                                 std::size_t count, const Shape& shape) {
  if (count != elements_in(shape)) {
    throw Error(ErrorKind::usage, fmt::format("'{}' has {} values, and not {}", name, count,
                                              fmt::join(shape, " by ")));
  }
  writing([&] { file_->write_array({name, "", shape, type}, values); });
}

void FlatFileWriter::commit() {
  writing([&] { file_->close(); });
  staged_->commit();
}

}  // namespace gpureco::io
