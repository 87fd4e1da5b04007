// From a file as it was saved to plain 8-bit text.
#pragma once

#include <functional>
#include <span>
#include <string>

namespace gpureco::io::detail {

/// Fills the whole span unless the data ends, and says how much it wrote. Throws a `SourceError`.
using ByteSource = std::function<std::size_t(std::span<char>)>;

/// Only the cause: the reader of the lines knows the place.
struct SourceError {
  std::string cause;
};

/// The path "-" is standard input. A gzip stream is unpacked, whatever its name.
ByteSource open_bytes(const std::string& path);

/// `bytes` must outlive the source.
ByteSource memory_bytes(std::string_view bytes);

/// Decodes as the byte order mark says, and refuses what is not text.
/// The result may fill less than the span before the data ends, and then gives 0.
ByteSource as_text(ByteSource bytes);

}  // namespace gpureco::io::detail
