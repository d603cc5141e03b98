#pragma once

#include "case.hpp"

namespace width {

/// Replaces these cases' figures in the file, and keeps the others.
void save_baseline(const Cases& cases, const std::filesystem::path& file);

/// Prints each case that is clearly slower than in the file, and returns whether there is none.
bool keeps_to_baseline(const Cases& cases, const std::filesystem::path& file);

}  // namespace width
