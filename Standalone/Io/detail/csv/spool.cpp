#include "Standalone/Io/detail/csv/spool.hpp"

#include <unistd.h>

#include <cerrno>
#include <cstdlib>
#include <cstring>
#include <system_error>
#include <utility>

#include "Base/error.hpp"

namespace gpureco::io::detail {
namespace {

std::string temporary_folder() {
  const char* folder = std::getenv("TMPDIR");
  return folder != nullptr && *folder != '\0' ? folder : "/tmp";
}

[[noreturn]] void fail_on_temporary_file() {
  throw Error(ErrorKind::input, "cannot keep the events of a large file in " + temporary_folder() +
                                    ": " + std::generic_category().message(errno) +
                                    "; set TMPDIR to a folder with room");
}

std::shared_ptr<std::FILE> unnamed_file() {
  std::string name = temporary_folder() + "/gpureco-XXXXXX";
  const int descriptor = ::mkstemp(name.data());
  std::FILE* file = descriptor < 0 ? nullptr : ::fdopen(descriptor, "w+b");
  if (file == nullptr) fail_on_temporary_file();
  ::unlink(name.c_str());
  return {file, [](std::FILE* open) { std::fclose(open); }};
}

// A row is stored as the bytes of its cells; a text or a list has its length in front.

template <class Number>
void move_cell(std::vector<Number>& one, std::string& bytes) {
  bytes.append(reinterpret_cast<const char*>(one.data()), one.size() * sizeof(Number));
  one.clear();
}

void move_cell(Texts& one, std::string& bytes) {
  std::vector length = {static_cast<std::uint32_t>(one.front().size())};
  move_cell(length, bytes);
  bytes += one.front();
  one.clear();
}

void move_cell(Lists& one, std::string& bytes) {
  move_cell(one.ends, bytes);
  move_cell(one.values, bytes);
}

template <class Number>
Number load(const char*& at) {
  Number number;
  std::memcpy(&number, std::exchange(at, at + sizeof number), sizeof number);
  return number;
}

template <class Number>
void load_cell(const char*& at, std::vector<Number>& numbers) {
  numbers.push_back(load<Number>(at));
}

void load_cell(const char*& at, Texts& texts) {
  const auto length = load<std::uint32_t>(at);
  texts.emplace_back(std::exchange(at, at + length), length);
}

void load_cell(const char*& at, Lists& lists) {
  for (auto count = load<std::int32_t>(at); count > 0; --count) load_cell(at, lists.values);
  lists.ends.push_back(static_cast<std::int32_t>(lists.values.size()));
}

void load_rows(const std::string& bytes, Table& table) {
  for (const char* at = bytes.data(); at != bytes.data() + bytes.size();) {
    for (Column& column : table.columns) {
      std::visit([&](auto& values) { load_cell(at, values); }, column.values);
    }
  }
}

}  // namespace

std::size_t Spool::take(std::size_t event, Table& row) {
  if (in_memory_ >= most_in_memory_) move_to_file();
  if (event >= bins_.size()) bins_.resize(event + 1);
  std::string& bytes = bins_[event].in_memory;
  const std::size_t before = bytes.size();
  for (Column& column : row.columns) {
    std::visit([&](auto& one) { move_cell(one, bytes); }, column.values);
  }
  in_memory_ += bytes.size() - before;
  return ++bins_[event].rows;
}

void Spool::move_to_file() {
  if (!file_) file_ = unnamed_file();
  for (Bin& bin : bins_) {
    if (bin.in_memory.empty()) continue;
    const std::string bytes = std::move(bin.in_memory);
    bin.in_memory.clear();
    std::fwrite(bytes.data(), 1, bytes.size(), file_.get());
    bin.in_file.push_back({file_bytes_, bytes.size()});
    file_bytes_ += bytes.size();
  }
  if (std::fflush(file_.get()) != 0 || std::ferror(file_.get()) != 0) fail_on_temporary_file();
  in_memory_ = 0;
}

Table Spool::rows_of(std::size_t event) const {
  Table table = empty_;
  for (const Extent& extent : bins_[event].in_file) {
    std::string bytes(extent.bytes, '\0');
    const ssize_t got = ::pread(::fileno(file_.get()), bytes.data(), bytes.size(),
                                static_cast<off_t>(extent.offset));
    if (got != std::ssize(bytes)) fail_on_temporary_file();
    load_rows(bytes, table);
  }
  load_rows(bins_[event].in_memory, table);
  return table;
}

}  // namespace gpureco::io::detail
