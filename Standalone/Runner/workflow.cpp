#include "Standalone/Runner/workflow.hpp"

#include <boost/algorithm/string/replace.hpp>

#include "Standalone/Runner/command.hpp"

namespace gpureco::runner {

std::vector<io::Table> Workflow::simulate(std::uint64_t /*seed*/) const {
  throw Error(ErrorKind::usage, "this program simulates no events; give it files");
}

std::string shell_word(const std::string& text) {
  const auto is_plain = [](unsigned char c) {
    return std::isalnum(c) != 0 ||
           std::string_view("_-+./").find(static_cast<char>(c)) != std::string_view::npos;
  };
  if (std::ranges::all_of(text, is_plain)) return text;
  return "'" + boost::replace_all_copy(text, "'", R"('\'')") + "'";
}

}  // namespace gpureco::runner
