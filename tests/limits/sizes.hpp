#pragma once

#include <cstddef>

inline constexpr std::size_t mebibyte = 1 << 20;
