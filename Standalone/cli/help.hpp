// Help texts, made from the tables of commands and settings.
#pragma once

#include <string>

#include "Standalone/cli/command.hpp"

namespace gpureco::standalone {

std::string general_help();
std::string command_help(const Command& command);

/// Every setting, as Markdown. docs/settings.md is this text.
std::string settings_reference();

}  // namespace gpureco::standalone
