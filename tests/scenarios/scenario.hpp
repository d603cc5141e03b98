#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <string>
#include <vector>

// A scenario file, as tests/oracle/README.md describes it.
namespace scenarios {

/// A key or a value.
using Text = std::optional<std::string>;

struct Window {
  std::string type;
  std::int64_t size = 0;
  std::int64_t advance = 0;
  std::int64_t grace = 0;
};

/// Members that the file leaves out are empty or 0.
struct Node {
  std::string id, op;
  std::vector<std::string> in;
  std::string topic, type, key, fn, subtractor, merger, init, compare;
  std::vector<std::string> fns, topics;
  std::optional<Window> window;
  std::optional<std::int64_t> history, grace;
  std::int64_t before = 0, after = 0, interval = 0;
  bool on_close = false;
};

struct Row {
  Text key, value;
  std::optional<std::int64_t> time;

  auto operator<=>(const Row&) const = default;
};

/// Rows by topic.
using Output = std::map<std::string, std::vector<Row>>;

/// Writes `record` to `topic`, unless it advances the wall clock.
struct Step {
  std::string topic;
  Row record;
  std::optional<std::int64_t> advance;
  Output expect;
};

struct Scenario {
  std::uint64_t seed = 0;
  bool every_update = false, bulk = false, partitioned = false;
  std::vector<Node> nodes;
  std::vector<Step> steps;

  /// The comparison of each sink topic.
  [[nodiscard]] std::map<std::string, std::string> sinks() const;
};

/// Throws if the file can't be read, or is no scenario.
Scenario read_scenario(const std::string& path);

/// As JSON.
std::string text_of(const Output& output);

}  // namespace scenarios
