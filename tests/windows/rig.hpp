#pragma once

#include <boost/test/unit_test.hpp>
#include <chrono>
#include <map>
#include <set>
#include <sstream>
#include <string>

#include "millrace/runtime/testing/test_driver.hpp"

namespace windows_test {

using namespace millrace;
using namespace std::chrono_literals;

using std::string;
using TextRecord = Record<string, string>;
using TextStream = Stream<string, string>;
using Counts = Table<Windowed<string>, std::int64_t>;

/// Writes `key=value` as a value, so that each test reads its output in one way.
template <class K, class V>
void show(const Stream<K, V>& stream, const string& topic = "out") {
  stream
      .map([](const std::optional<K>& key, const std::optional<V>& value) {
        return std::pair{detail::text_of(key), detail::text_of(value)};
      })
      .to(topic);
}

template <class K, class V>
void show(const Table<K, V>& table, const string& topic = "out") {
  show(table.to_stream(), topic);
}

/// Counts the topic `in` into the store `counts`, and shows its late records in `late`.
template <class Windows>
Counts count_in(Topology& topology, const Windows& windows) {
  auto counts = topology.stream<string, string>("in").group_by_key().windowed_by(windows).count("counts");
  show(counts.late(), "late");
  return counts;
}

template <class Windows>
Topology counting(const Windows& windows) {
  Topology topology{"test"};
  show(count_in(topology, windows));
  return topology;
}

class Rig : public TestDriver {
 public:
  using TestDriver::TestDriver;

  void add(const string& key, Timestamp time, std::optional<string> value = "x", const string& topic = "in") {
    enqueue(topic, TextRecord{key, std::move(value), time});
  }

  /// Runs the record, and returns the output.
  string send(const string& key, Timestamp time, std::optional<string> value = "x",
              const string& topic = "in") {
    add(key, time, std::move(value), topic);
    return output();
  }

  /// Runs, and returns the topic's new records as `key=value`, with spaces between.
  string output(const string& topic = "out") {
    run();
    string text;
    for (const TextRecord& record : read<string, string>(topic)) {
      text += (text.empty() ? "" : " ") + record.key.value() + "=" + record.value.value_or("null");
    }
    return text;
  }

  /// The rows that all the stores' changelogs would restore. Call it once.
  std::size_t live_changelog_keys() {
    std::size_t total = 0;
    for (const string& topic : topics()) {
      if (!topic.ends_with("-changelog")) continue;
      std::set<string> live;
      for (const TextRecord& row : read<string, string>(topic)) {
        row.value ? void(live.insert(*row.key)) : void(live.erase(*row.key));
      }
      total += live.size();
    }
    return total;
  }
};

/// For BOOST_CHECK_EXCEPTION.
inline auto says(string part) {
  return [part = std::move(part)](const std::exception& error) {
    BOOST_TEST_INFO(error.what());
    return string{error.what()}.contains(part);
  };
}

}  // namespace windows_test
