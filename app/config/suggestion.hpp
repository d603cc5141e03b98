#pragma once

#include <string>
#include <string_view>
#include <vector>

namespace millrace::detail {

/// The known name that `name` is most likely a misspelling of. Empty if none is close.
std::string nearest_name(std::string_view name, const std::vector<std::string>& known);

}  // namespace millrace::detail
