// Keys that end in ".*", and so stand for a family of settings.
#pragma once

#include "Base/settings.hpp"

namespace gpureco::detail {

/// Whether `key` is the setting's, or one that its ".*" stands for.
bool is_key_of(const Setting& setting, std::string_view key);

/// The setting that a ".*" key becomes for one word. It refers to `key`.
Setting with_key(const Setting& family, std::string_view key);
std::string key_for(const Setting& family, std::string_view word);

}  // namespace gpureco::detail
