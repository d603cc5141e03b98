#pragma once

#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "millrace/app/config/properties.hpp"

namespace millrace::detail {

/// A name of Kafka Streams' or a Java client's, and ours or librdkafka's for the same thing.
struct Synonym {
  std::string_view theirs;
  std::string_view ours;
};

std::span<const Synonym> synonyms();

/// A name's `consumer.`, `producer.` or `admin.`, if any, and the rest.
std::pair<std::string, std::string> split_role(const std::string& name);

/// Gives the property our or librdkafka's name and value, where they differ from Java's.
void translate_name(Property& property);

/// Whether it is one of Java's settings that Millrace has no use for.
bool is_java_only(const std::string& name);

/// All that the two functions above know.
std::vector<std::string> java_names();

}  // namespace millrace::detail
