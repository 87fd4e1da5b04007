// Help texts, made from the tables of commands and settings.
#pragma once

#include <deque>

#include "Standalone/Runner/detail/commands/command.hpp"

namespace gpureco::runner::detail {

std::string general_help(const std::deque<Program>& programs);
std::string command_help(const Program& program, const Command& command);

/// Every setting, as Markdown. docs/settings.md is this text.
std::string settings_reference(const Program& program);

}  // namespace gpureco::runner::detail
