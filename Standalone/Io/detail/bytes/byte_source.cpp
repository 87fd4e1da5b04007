#include "Standalone/Io/detail/bytes/byte_source.hpp"

#include <unistd.h>
#include <zlib.h>

#include <algorithm>
#include <array>
#include <cerrno>
#include <cstdio>
#include <memory>
#include <optional>
#include <system_error>

#include "Base/detail/util/text_decoder.hpp"

namespace gpureco::io::detail {
namespace {

using namespace std::string_view_literals;

struct Signature {
  std::string_view start;
  std::string_view meaning;
};

constexpr std::array other_formats = {
    Signature{"PK\3\4", "a zip archive or a spreadsheet; unpack it, or save it as CSV"},
    Signature{"\xD0\xCF\x11\xE0", "a spreadsheet; save it as CSV"},
    Signature{"root\0"sv, "a ROOT file; export it as CSV, as gpureco-import-vsd does"},
    Signature{"\x89HDF", "an HDF5 file; give it by a name that ends in .h5"},
    Signature{"\211CTF", "a compressed time frame; unpack it with gpureco decompress"},
    Signature{"BZh9", "packed with bzip2; unpack it, or use gzip"},
    Signature{"\xFD\x37zXZ", "packed with xz; unpack it, or use gzip"},
    Signature{"\x28\xB5\x2F\xFD", "packed with zstd; unpack it, or use gzip"},
};

std::string errno_text() { return std::generic_category().message(errno); }

/// Unpacks gzip, and passes anything else on. zlib's gzread() would not do: it takes a later
/// member whose first bytes are damaged for the end of the file.
class InputFile {
 public:
  explicit InputFile(const std::string& path)
      : file_(path == "-" ? ::fdopen(::dup(STDIN_FILENO), "rb") : std::fopen(path.c_str(), "rbe"),
              &std::fclose) {
    constexpr int gzip_only = 16 + MAX_WBITS;
    if (!file_) throw SourceError{"cannot open it: " + errno_text()};
    if (inflateInit2(&stream_, gzip_only) != Z_OK) throw std::bad_alloc();
  }
  ~InputFile() { inflateEnd(&stream_); }

  std::size_t read(std::span<char> into) {
    if (!is_gzip_) is_gzip_ = has_input() && block_[0] == 0x1F && block_[1] == 0x8B;
    stream_.next_out = reinterpret_cast<Bytef*>(into.data());
    stream_.avail_out = static_cast<uInt>(into.size());
    while (stream_.avail_out > 0 && (*is_gzip_ ? unpack() : copy())) continue;
    return into.size() - stream_.avail_out;
  }

 private:
  bool has_input() {
    if (stream_.avail_in > 0) return true;
    stream_.next_in = block_.data();
    stream_.avail_in = static_cast<uInt>(std::fread(block_.data(), 1, block_.size(), file_.get()));
    if (std::ferror(file_.get()) != 0) throw SourceError{"cannot read it: " + errno_text()};
    return stream_.avail_in > 0;
  }

  bool copy() {
    if (!has_input()) return false;
    const uInt count = std::min(stream_.avail_in, stream_.avail_out);
    stream_.next_out = std::copy_n(stream_.next_in, count, stream_.next_out);
    stream_.next_in += count;
    stream_.avail_in -= count;
    stream_.avail_out -= count;
    return true;
  }

  bool unpack() {
    constexpr const char* damaged = "the gzip stream is damaged; copy the file again";
    if (stream_.total_in == 0 && (!has_input() || *stream_.next_in == 0)) {
      for (; has_input(); --stream_.avail_in) {  // Zeros may pad the file to its end.
        if (*stream_.next_in++ != 0) throw SourceError{damaged};
      }
      return false;
    }
    has_input();
    const int result = inflate(&stream_, Z_NO_FLUSH);
    if (result == Z_BUF_ERROR) throw SourceError{"the gzip stream is cut off; copy the file again"};
    if (result == Z_MEM_ERROR) throw std::bad_alloc();
    if (result != Z_OK && result != Z_STREAM_END) throw SourceError{damaged};
    if (result == Z_STREAM_END) inflateReset(&stream_);
    return true;
  }

  std::unique_ptr<std::FILE, int (*)(std::FILE*)> file_;
  std::array<Bytef, 1 << 15> block_{};
  z_stream stream_{};
  std::optional<bool> is_gzip_;
};

void refuse_other_formats(std::string_view start) {
  for (const auto& [signature, meaning] : other_formats) {
    if (start.starts_with(signature)) throw SourceError{"this is " + std::string(meaning)};
  }
}

class TextSource {
 public:
  explicit TextSource(ByteSource bytes) : bytes_(std::move(bytes)) {}

  std::size_t operator()(std::span<char> into) {
    if (!decoder_) start();
    if (pending_.empty() && decoder_->encoding().empty()) return bytes_(into);
    top_up(into.size() / 2);  // So that the text fits, however it grows.
    const std::string text = decoder_->take(pending_);
    if (!text.empty() || pending_.empty()) return text.copy(into.data(), into.size());
    throw SourceError{"the " + decoder_->encoding() + " text is damaged or cut off"};
  }

 private:
  void top_up(std::size_t size) {
    const std::size_t had = pending_.size();
    pending_.resize(std::max(had, size));
    pending_.resize(had + bytes_(std::span(pending_).subspan(had)));
  }

  void start() {
    constexpr std::size_t telling_bytes = 16;
    top_up(telling_bytes);
    refuse_other_formats(pending_);
    if (decoder_.emplace(pending_).encoding().empty() && pending_.find('\0') != pending_.npos) {
      throw SourceError{"this is not a text file, or UTF-16 without a BOM; save it as UTF-8"};
    }
  }

  ByteSource bytes_;
  std::string pending_;
  std::optional<gpureco::detail::TextDecoder> decoder_;
};

}  // namespace

ByteSource open_bytes(const std::string& path) {
  return
      [file = std::make_shared<InputFile>(path)](std::span<char> into) { return file->read(into); };
}

ByteSource memory_bytes(std::string_view bytes) {
  return [bytes](std::span<char> into) mutable {
    const std::size_t count = bytes.copy(into.data(), into.size());
    bytes.remove_prefix(count);
    return count;
  };
}

ByteSource as_text(ByteSource bytes) { return TextSource(std::move(bytes)); }

}  // namespace gpureco::io::detail
