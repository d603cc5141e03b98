#pragma once

#include <boost/test/unit_test.hpp>
#include <functional>
#include <map>
#include <string>
#include <vector>

#include "millrace/runtime/testing/test_driver.hpp"

namespace joins {

using namespace std::chrono_literals;
using millrace::DropReason;
using millrace::Timestamp;
using std::chrono::milliseconds;

using Text = std::optional<std::string>;
using TextRecord = millrace::Record<std::string, std::string>;
using TextStream = millrace::Stream<std::string, std::string>;
using TextTable = millrace::Table<std::string, std::string>;
using Content = std::map<std::string, std::string>;

inline constexpr auto null = std::nullopt;

inline std::string printed(const Text& text) { return text.value_or("null"); }

struct Pair {
  std::string operator()(const Text& left, const Text& right) const {
    return printed(left) + "+" + printed(right);
  }
};

/// The first letter of a value is its group or foreign key; `-` is none.
struct Initial {
  Text operator()(const std::string& value) const { return value[0] == '-' ? Text{} : value.substr(0, 1); }
};

/// A value that has no default serde, and can only be moved.
struct Boxed {
  std::unique_ptr<std::string> text;
};

struct BoxedSerde {
  static void write(const Boxed& boxed, std::string& out) { out += *boxed.text; }
  static Boxed read(std::string_view bytes) { return {std::make_unique<std::string>(bytes)}; }
};

inline constexpr auto box = [](const std::string& text) { return BoxedSerde::read(text); };

/// A driver for a topology of text, from the topics `left` and `right` to `out`.
class Rig : public millrace::TestDriver {
 public:
  using TestDriver::TestDriver;

  /// Writes a record, and returns what `out` then has.
  std::string send(const std::string& topic, Text key, Text value, Timestamp time = 0) {
    write(topic, TextRecord{std::move(key), std::move(value), time});
    return output();
  }
  std::string left(Text key, Text value, Timestamp time = 0) {
    return send("left", std::move(key), std::move(value), time);
  }
  std::string right(Text key, Text value, Timestamp time = 0) {
    return send("right", std::move(key), std::move(value), time);
  }

  /// The topic's new records, each as `key:value@time`.
  std::vector<std::string> lines(const std::string& topic = "out") {
    std::vector<std::string> all;
    for (const TextRecord& record : read<std::string, std::string>(topic)) {
      all.push_back(printed(record.key) + ":" + printed(record.value) + "@" +
                    std::to_string(record.timestamp));
    }
    return all;
  }

  std::string output(const std::string& topic = "out") {
    std::string text;
    for (const std::string& line : lines(topic)) text += (text.empty() ? "" : " ") + line;
    return text;
  }

  /// All that the topic has ever had, read as a table. Do not mix it with other reads of the topic.
  const Content& content(const std::string& topic = "out") {
    Content& rows = contents_[topic];
    for (const TextRecord& update : read<std::string, std::string>(topic))
      apply(rows, *update.key, update.value);
    return rows;
  }

  [[nodiscard]] std::string changelog(const std::string& store) const {
    for (const std::string& topic : topics()) {
      if (topic.ends_with(store + "-changelog")) return topic;
    }
    throw std::runtime_error("no changelog of " + store);
  }

  /// How many rows the store's changelog would hold after compaction.
  std::size_t live_rows(const std::string& store) { return content(changelog(store)).size(); }

  static void apply(Content& rows, const std::string& key, const Text& value) {
    if (value) {
      rows[key] = *value;
    } else {
      rows.erase(key);
    }
  }

 private:
  std::map<std::string, Content> contents_;
};

/// Each test's topology.
struct Fixture {
  TextStream stream(const std::string& topic) { return topology.stream<std::string, std::string>(topic); }
  TextTable table(const std::string& topic) { return topology.table<std::string, std::string>(topic); }

  millrace::Topology topology{"joins"};
};

/// The message of the SetupError that building throws.
inline std::string refusal(const std::function<void()>& build) {
  try {
    build();
  } catch (const millrace::SetupError& error) {
    return error.what();
  }
  return "nothing was refused";
}

}  // namespace joins
