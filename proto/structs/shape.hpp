#pragma once

#include <string>
#include <string_view>

// The text that stands for a described struct inside a store's or a repartition's format.
// docs/formats/structs.md has its grammar.
namespace millrace::detail {

struct Type;

std::string shape_of(const Type& type);

/// Whether what was written in the format `old` can be read in `now`: they are equal, but for changes to
/// structs that are allowed.
bool format_fits(std::string_view old, std::string_view now);

/// Returns it. Throws SetupError if it has a migration, which would part a key from its stored rows.
std::string checked_key_format(std::string format);

}  // namespace millrace::detail
