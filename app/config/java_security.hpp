#pragma once

#include "millrace/app/config/properties.hpp"

namespace millrace::detail {

/// Replaces Java's ways to log in and to name keys and certificates with librdkafka's and the registry's,
/// each at the same place in the order. Throws SetupError.
void translate_security(std::vector<Property>& properties);

/// The names that it takes.
std::vector<std::string> java_security_names();

}  // namespace millrace::detail
