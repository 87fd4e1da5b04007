// From the line that a failed GR_ASSERT reports, back to its text.
#pragma once

#include <string>
#include <string_view>

#include "Base/kernel/types.h"

namespace gpureco::detail {

/// `source` is a module's, with its #line directives. Names each file that has an assertion there.
std::string describe_assertion(std::string_view source, u32 line);

}  // namespace gpureco::detail
