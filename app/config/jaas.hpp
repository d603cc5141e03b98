#pragma once

#include <map>
#include <string>

#include "millrace/app/config/properties.hpp"

namespace millrace::detail {

/// librdkafka's properties for the login that a `sasl.jaas.config` describes. Throws SetupError.
std::map<std::string, std::string> login_properties(const Property& jaas);

}  // namespace millrace::detail
