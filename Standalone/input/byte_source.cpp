#include "Standalone/input/byte_source.hpp"

#include <fcntl.h>
#include <iconv.h>
#include <unistd.h>
#include <zlib.h>

#include <algorithm>
#include <array>
#include <cerrno>
#include <memory>
#include <system_error>

namespace gpureco::standalone {
namespace {

using namespace std::string_view_literals;

struct Signature {
  std::string_view start;
  std::string_view meaning;
};

constexpr std::array byte_order_marks = {
    Signature{"\xEF\xBB\xBF", ""},           Signature{"\xFF\xFE\0\0"sv, "UTF-32LE"},
    Signature{"\0\0\xFE\xFF"sv, "UTF-32BE"}, Signature{"\xFF\xFE", "UTF-16LE"},
    Signature{"\xFE\xFF", "UTF-16BE"},
};

constexpr std::array other_formats = {
    Signature{"PK\3\4", "a zip archive or a spreadsheet; unpack it, or save it as CSV"},
    Signature{"\xD0\xCF\x11\xE0", "a spreadsheet; save it as CSV"},
    Signature{"root\0"sv, "a ROOT file; convert it with scripts/import-vsd"},
    Signature{"\x89HDF", "an HDF5 file; give it by a name that ends in .h5"},
    Signature{"BZh9", "packed with bzip2; unpack it, or use gzip"},
    Signature{"\xFD\x37zXZ", "packed with xz; unpack it, or use gzip"},
    Signature{"\x28\xB5\x2F\xFD", "packed with zstd; unpack it, or use gzip"},
};

std::string errno_text() { return std::generic_category().message(errno); }

std::size_t read_unpacked(gzFile file, std::span<char> into) {
  const int count = gzread(file, into.data(), static_cast<unsigned>(into.size()));
  if (count > 0) return static_cast<std::size_t>(count);
  int code = Z_OK;
  gzerror(file, &code);
  if (code == Z_OK) return 0;
  if (code == Z_ERRNO) throw SourceError{"cannot read it: " + errno_text()};
  throw SourceError{code == Z_BUF_ERROR ? "the gzip stream is cut off; copy the file again"
                                        : "the gzip stream is damaged; copy the file again"};
}

/// Without a mark, UTF-16 shows in the zero half of each ASCII character.
Signature encoding_of(std::string_view start) {
  for (const Signature& format : other_formats) {
    if (start.starts_with(format.start))
      throw SourceError{"this is " + std::string(format.meaning)};
  }
  for (const Signature& mark : byte_order_marks) {
    if (start.starts_with(mark.start)) return mark;
  }
  const std::size_t zero = start.find('\0');
  if (zero == std::string_view::npos) return {};
  if (zero < 2 && start.size() > 3 && start[zero + 2] == '\0' && start[1 - zero] != '\0') {
    return {"", zero == 1 ? "UTF-16LE" : "UTF-16BE"};
  }
  throw SourceError{"this is not a text file"};
}

class TextSource {
 public:
  explicit TextSource(ByteSource bytes) : bytes_(std::move(bytes)) {}

  std::size_t operator()(std::span<char> into) {
    if (!started_) start();
    if (converter_) return convert(into);
    if (pending_.empty()) return bytes_(into);
    const std::size_t count = pending_.copy(into.data(), into.size());
    pending_.erase(0, count);
    return count;
  }

 private:
  void top_up(std::size_t size) {
    const std::size_t had = pending_.size();
    pending_.resize(std::max(had, size));
    pending_.resize(had + bytes_(std::span(pending_).subspan(had)));
  }

  void start() {
    constexpr std::size_t telling_bytes = 16;
    started_ = true;
    top_up(telling_bytes);
    const Signature encoding = encoding_of(pending_);
    pending_.erase(0, encoding.start.size());
    encoding_ = encoding.meaning;
    if (encoding_.empty()) return;
    iconv_t converter = iconv_open("UTF-8", encoding_.c_str());
    if (reinterpret_cast<std::intptr_t>(converter) == -1) {
      throw SourceError{"this system cannot convert " + encoding_ + "; save the file as UTF-8"};
    }
    converter_.reset(converter, iconv_close);
  }

  std::size_t convert(std::span<char> into) {
    top_up(into.size() / 2);  // Two bytes become three at most.
    char* in = pending_.data();
    char* out = into.data();
    std::size_t in_left = pending_.size();
    std::size_t out_left = into.size();
    iconv(converter_.get(), &in, &in_left, &out, &out_left);
    if (in_left > 0 && out_left == into.size()) {
      throw SourceError{"the " + encoding_ + " text is damaged or cut off"};
    }
    pending_.erase(0, pending_.size() - in_left);
    return into.size() - out_left;
  }

  ByteSource bytes_;
  bool started_ = false;
  std::string pending_;
  std::string encoding_;
  std::shared_ptr<void> converter_;
};

}  // namespace

ByteSource open_bytes(const std::string& path) {
  const int descriptor =
      path == "-" ? ::dup(STDIN_FILENO) : ::open(path.c_str(), O_RDONLY | O_CLOEXEC);
  if (descriptor < 0) throw SourceError{"cannot open it: " + errno_text()};
  const std::shared_ptr<gzFile_s> file(gzdopen(descriptor, "rb"), gzclose);
  if (!file) {
    ::close(descriptor);
    throw std::bad_alloc();
  }
  return [file](std::span<char> into) { return read_unpacked(file.get(), into); };
}

ByteSource memory_bytes(std::string_view bytes) {
  return [bytes](std::span<char> into) mutable {
    const std::size_t count = bytes.copy(into.data(), into.size());
    bytes.remove_prefix(count);
    return count;
  };
}

ByteSource as_text(ByteSource bytes) { return TextSource(std::move(bytes)); }

}  // namespace gpureco::standalone
