// From the bytes of a file to text.
#pragma once

#include <memory>
#include <string>
#include <string_view>

namespace gpureco::detail {

/// The byte order mark chooses: UTF-16 and UTF-32 become UTF-8. Anything else passes as it is,
/// since every character that our readers care for is ASCII.
class TextDecoder {
 public:
  /// Takes the mark off the first bytes of a file.
  explicit TextDecoder(std::string& start);

  /// Takes from `bytes` up to the first character that is cut off or damaged.
  std::string take(std::string& bytes) const;

  /// "UTF-16LE" and the like; empty if the bytes pass as they are.
  [[nodiscard]] const std::string& encoding() const { return encoding_; }

 private:
  std::string encoding_;
  std::shared_ptr<void> converter_;
};

}  // namespace gpureco::detail
