#pragma once

#include <absl/hash/hash.h>
#include <absl/strings/string_view.h>

#include <string_view>

namespace millrace::detail {

/// Where Abseil has a string_view of its own, it hashes the standard one by way of the slower std::hash.
struct KeyHash {
  std::size_t operator()(std::string_view key) const {
    return absl::HashOf(absl::string_view{key.data(), key.size()});
  }
};

}  // namespace millrace::detail
