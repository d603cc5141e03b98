#pragma once

#include <string>
#include <string_view>
#include <utility>

#include "millrace/proto/serde.hpp"

namespace millrace::detail {

/// Stores know keys by their bytes.
template <class K>
class KeyBytes {
 public:
  explicit KeyBytes(Serde<K> serde) : serde_(std::move(serde)) {}

  /// Valid until the next call, and while the key is left alone.
  std::string_view operator()(const K& key) { return serde_.view(key, scratch_); }

  /// Whether a key's bytes cost so little that they may be made twice.
  [[nodiscard]] bool is_cheap() const { return serde_.is_built_in(); }

  /// Valid while the key and `scratch` are left alone.
  std::string_view operator()(const K& key, std::string& scratch) const { return serde_.view(key, scratch); }

  [[nodiscard]] K read(std::string_view bytes) const { return serde_.read(bytes); }

 private:
  Serde<K> serde_;
  std::string scratch_;
};

}  // namespace millrace::detail
