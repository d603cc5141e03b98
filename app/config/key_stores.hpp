#pragma once

#include <string>

#include "millrace/app/config/properties.hpp"

namespace millrace::detail {

// These read Java's key and trust stores, in PEM or PKCS12, and return plain PEM text. They throw SetupError.

struct PemKeys {
  std::string key;
  /// The key's certificate comes first.
  std::string chain;
};

std::string read_trust_store(const Property& location, const std::string& password);
PemKeys read_key_store(const Property& location, const std::string& password,
                       const std::string& key_password);

/// From PEM text in the value itself, where continuation lines have lost their line ends.
std::string inline_certificates(const Property& property);
std::string inline_key(const Property& property, const std::string& password);

}  // namespace millrace::detail
