// Files that appear whole or not at all, and never in the place of an input.
#pragma once

#include <span>
#include <string>
#include <string_view>

namespace gpureco::io::detail {

/// A temporary name beside the destination, which `commit` renames. For a library that opens the
/// file itself; text goes through `OutputFile`. Errors are `std::system_error`s that name the file.
class StagedFile {
 public:
  explicit StagedFile(std::string destination);
  StagedFile(const StagedFile&) = delete;
  StagedFile& operator=(const StagedFile&) = delete;
  /// Without `commit`, it removes what was written.
  ~StagedFile();

  /// Where to write. For a device or a pipe, such as /dev/stdout, that is the destination itself.
  [[nodiscard]] const std::string& path() const { return path_; }
  void commit();
  /// Throws for the cause in `errno`.
  [[noreturn]] void fail() const;

 private:
  std::string destination_;  // As it was given.
  std::string path_;
  std::string target_;  // With links followed; empty once there is nothing to rename.
};

///     OutputFile file("run.json");
///     file.write(text);
///     file.commit();
class OutputFile {
 public:
  explicit OutputFile(std::string destination);
  ~OutputFile();

  void write(std::string_view text);
  void commit();

 private:
  void flush();

  StagedFile staged_;
  int descriptor_;
  std::string buffer_;
};

void write_file(const std::string& path, std::string_view text);

/// Removes the temporary files that a killed process left in a folder to which nobody writes.
void remove_abandoned_files(const std::string& folder);

/// Removes this process's temporary files, for an exit that runs no destructors.
void remove_staged_files();

/// Makes the folders of these outputs, and clears them of temporary files whose writers are gone.
/// Throws a usage error, before any work is spent, if one of
/// them cannot be written, is one of the inputs, or is there twice.
void prepare_outputs(std::span<const std::string> outputs, std::span<const std::string> inputs);

}  // namespace gpureco::io::detail
