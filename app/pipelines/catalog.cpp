#include "millrace/app/pipelines/catalog.hpp"

#include <fmt/core.h>

#include <array>
#include <random>
#include <thread>

#include "millrace/app/pipelines/clock.hpp"
#include "millrace/runtime/log/read_to_end.hpp"

namespace millrace::pipelines {
namespace {

/// Also the id of its writers, so that each fences the one before.
constexpr const char* topic = "millrace-pipelines";
constexpr std::string_view app_prefix = "app/";
constexpr std::string_view stream_prefix = "stream/";

template <class Entry>
void apply_to_catalog(const RecordView& record, std::string_view prefix,
                      std::map<std::string, Entry>& entries) {
  if (!record.key || !record.key->starts_with(prefix)) return;
  const std::string name{record.key->substr(prefix.size())};
  if (record.value) {
    entries[name] = from_stored<Entry>("the topic of pipelines' definitions", *record.value);
  } else {
    entries.erase(name);
  }
}

template <class Entry>
void add_changes(std::string_view prefix, const std::map<std::string, Entry>& before,
                 const std::map<std::string, Entry>& after, RecordBuffer& records) {
  for (const auto& [name, entry] : before) {
    if (!after.contains(name)) records.append({std::string{prefix} + name, std::nullopt, system_time()});
  }
  for (const auto& [name, entry] : after) {
    // The text form, unlike the bytes, lists a map in order.
    if (!before.contains(name) || before.at(name).DebugString() != entry.DebugString())
      records.append({std::string{prefix} + name, to_stored(entry), system_time()});
  }
}

bool has_topic(Log& log) {
  const auto found = log.find_topic(std::string{topic});
  if (found && (found->partitions != 1 || found->cleanup != Cleanup::compact))
    throw SetupError{
        fmt::format("the topic '{}' must be compacted and have one partition, to hold definitions", topic)};
  return found.has_value();
}

void change_once(Log& log, const std::function<void(Catalog&)>& change) {
  const auto writer = log.open_writer(topic);
  const Catalog before = read_catalog(log);
  Catalog after = before;
  change(after);
  RecordBuffer records;
  add_changes(app_prefix, before.apps, after.apps, records);
  add_changes(stream_prefix, before.streams, after.streams, records);
  Append append{{topic}, &records};
  if (!records.empty()) writer->commit({&append, 1});
}

}  // namespace

stored::StreamEntry& Catalog::stream(const std::string& name) {
  const auto found = streams.find(name);
  if (found == streams.end())
    throw SetupError{fmt::format("there is no stream '{}'; see 'millrace stream list'", name)};
  return found->second;
}

Catalog read_catalog(Log& log) {
  Catalog catalog;
  if (!has_topic(log)) return catalog;
  read_to_end(log, {topic}, 0, [&](const LogRecord& record) {
    apply_to_catalog(record, app_prefix, catalog.apps);
    apply_to_catalog(record, stream_prefix, catalog.streams);
  });
  return catalog;
}

void change_catalog(Log& log, const std::function<void(Catalog&)>& change) {
  constexpr int most_attempts = 20;
  if (!has_topic(log)) log.create(std::array{TopicSpec{topic, 1, Cleanup::compact, true}});
  for (int attempt = 1;; ++attempt) {
    try {
      return change_once(log, change);
    } catch (const FencedError&) {
      if (attempt == most_attempts) throw;
      std::this_thread::sleep_for(std::chrono::milliseconds{std::random_device{}() % (100 * attempt)});
    }
  }
}

}  // namespace millrace::pipelines
