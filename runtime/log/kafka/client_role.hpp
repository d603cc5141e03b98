#pragma once

#include <cstdint>

namespace millrace::detail {

enum class ClientRole : std::uint8_t { consumer, producer, admin };

}  // namespace millrace::detail
