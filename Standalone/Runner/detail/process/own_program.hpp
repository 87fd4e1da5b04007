// The program that is running: which build it is, and a second process of it.
#pragma once

#include <chrono>
#include <stop_token>
#include <string>
#include <vector>

namespace gpureco::runner::detail {

/// The executable's notes, among them the linker's hash of all its code and data. Unlike the
/// file's bytes, they stay the same when it is installed or stripped.
std::string build_notes();

struct ChildEnd {
  std::string output;  ///< Standard output and error together.
  int signal = 0;      ///< That ended it, if one did.
  bool is_overdue = false;
};

/// Runs this program with other arguments, and waits. It is killed at the limit or on a stop
/// request. Throws a std::system_error if it cannot start.
ChildEnd run_child(std::vector<std::string> arguments, std::chrono::seconds limit,
                   const std::stop_token& stop);

/// For such a child to call: it then ends with its parent, and a crash leaves no core file.
void be_expendable();

}  // namespace gpureco::runner::detail
