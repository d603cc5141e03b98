#include <fmt/core.h>

#include <algorithm>
#include <array>

#include "millrace/app/command/commands.hpp"
#include "millrace/app/command/connection.hpp"
#include "millrace/app/command/output.hpp"

namespace millrace::command {
namespace {

const char* cleanup_name(Cleanup cleanup) {
  return std::array{"retain", "compact", "trim"}.at(static_cast<std::size_t>(cleanup));
}

void add_list(Command& command) {
  const bool& json = command.json_flag();
  Connection& connection = add_connection(command);
  command.run([&] {
    Words names = connection.log().topic_names();
    std::ranges::sort(names);
    Listing listing{{"name", "partitions", "cleanup"}};
    for (const auto& topic : connection.log().describe(names)) {
      if (topic) listing.add({topic->name, topic->partitions, cleanup_name(topic->cleanup)});
    }
    listing.print(json);
  });
}

void report(const Words& names, const std::string& deed, bool json) {
  Listing listing{{"name", "status"}};
  for (const std::string& name : names) listing.add({name, deed});
  listing.print(json);
}

struct Creation {
  Words names;
  std::int32_t partitions = Settings{}.partitions;
  bool compact = false;
  bool if_missing = false;
};

void create(const Creation& wish, Log& log, bool json) {
  std::vector<TopicSpec> missing;
  Listing listing{{"name", "status"}};
  for (const std::string& name : wish.names) {
    const bool exists = log.find_topic(name).has_value();
    if (exists && !wish.if_missing)
      throw SetupError{fmt::format("the topic '{}' exists, so none was made; see --if-missing", name)};
    if (!exists)
      missing.push_back({name, wish.partitions, wish.compact ? Cleanup::compact : Cleanup::retain});
    listing.add({name, exists ? "exists" : "created"});
  }
  log.create(missing);
  listing.print(json);
}

void add_create(Command& command) {
  auto& wish = command.keep<Creation>();
  command.argument("NAME", wish.names, "The new topics");
  command.option("-p,--partitions", wish.partitions, "N", fmt::format("By default {}", wish.partitions));
  command.flag("--compact", wish.compact, "Keep the last record of each key for ever");
  command.flag("--if-missing", wish.if_missing, "Leave a topic that exists as it is, instead of failing");
  const bool& json = command.json_flag();
  Connection& connection = add_connection(command);
  command.run([&] { create(wish, connection.log_or_new(), json); });
}

void describe(const TopicInfo& topic, Log& log, bool json) {
  std::vector<TopicPartition> partitions;
  partitions.reserve(topic.partitions);
  for (std::int32_t partition = 0; partition < topic.partitions; ++partition)
    partitions.push_back({topic.name, partition});
  const auto starts = log.starts(partitions);
  const auto stable = log.ends(partitions, End::stable);
  const auto written = log.ends(partitions, End::written);
  Listing listing{{"partition", "start", "stable_end", "end"}};
  for (std::size_t at = 0; at < partitions.size(); ++at)
    listing.add({at, starts[at], stable[at], written[at]});

  std::vector<Field> fields{{"name", topic.name},
                            {"id", topic.id},
                            {"cleanup", cleanup_name(topic.cleanup)},
                            {"max_record_bytes", topic.max_record_bytes}};
  if (!json) return print(field_lines(fields) + '\n' + listing.text());
  fields.push_back({"partitions", Cell::of_json(listing.json())});
  print(json_object(fields) + '\n');
}

void add_describe(Command& command) {
  auto& name = command.keep<std::string>();
  command.argument("TOPIC", name, "The topic");
  const bool& json = command.json_flag();
  Connection& connection = add_connection(command);
  command.run([&] { describe(connection.topic(name), connection.log(), json); });
}

void add_delete(Command& command) {
  auto& names = command.keep<Words>();
  command.argument("TOPIC", names, "The topics; if one is missing, none is deleted");
  const bool& json = command.json_flag();
  Connection& connection = add_connection(command);
  command.run([&] {
    Log& log = connection.log();
    for (const std::string& name : names) {
      try {
        connection.topic(name);
      } catch (const FormatError& error) {
        remark(error.what());  // a topic whose metadata is corrupt exists, and can be deleted
      }
    }
    log.remove(names);
    report(names, "deleted", json);
  });
}

}  // namespace

void add_topic_commands(Command& root) {
  Command& topic = root.subcommand("topic", "List, create, describe and delete topics");
  add_list(topic.subcommand("list", "List the topics"));
  add_create(topic.subcommand("create", "Make topics"));
  add_describe(topic.subcommand("describe", "Show a topic's settings and offsets"));
  add_delete(topic.subcommand("delete", "Delete topics with all their records"));
}

}  // namespace millrace::command
