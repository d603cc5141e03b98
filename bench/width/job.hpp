#pragma once

#include <millrace/millrace.hpp>
#include <millrace/proto/json.hpp>
#include <unordered_map>

#include "case.hpp"

namespace width {

// One pair of types for all topologies, so that they compile quickly.
using Key = std::string;
using Number = std::int64_t;
using Stream = millrace::Stream<Key, Number>;
using Table = millrace::Table<Key, Number>;
using millrace::Timestamp;
using namespace std::chrono_literals;

/// Events are 1 ms apart, with random keys and with values below 1,000.
struct Event {
  Key key;
  Number value = 0;
  Timestamp time = 0;
  /// Every other one is. A job with two inputs has these in the topic "right", and the rest in "left".
  bool is_right = false;
};

using Events = std::vector<Event>;

/// Keys sort as their numbers do.
Key key_of(Number number);
Events make_events(Size size);

/// Of a quiet node, with its files in the folder.
millrace::Settings settings_in(const Folder& folder, std::int32_t partitions);

/// An aggregate of a user's own, which no merger combines early.
struct Stats {
  Number count = 0;
  Number sum = 0;
  Number highest = 0;

  void add(Number value) { merge({1, value, value}); }
  void merge(const Stats& other) {
    count += other.count;
    sum += other.sum;
    highest = std::max(highest, other.highest);
  }
  [[nodiscard]] Number digest() const { return (((sum * 1009) + highest) * 1009) + count; }
};
BOOST_DESCRIBE_STRUCT(Stats, (), (count, sum, highest))

inline constexpr auto add_to_stats = [](Number value, Stats& stats) { stats.add(value); };
inline constexpr auto digest_of_stats = [](const Stats& stats) { return stats.digest(); };

/// A job's output: records in any order, or a table's last rows.
class Outcome {
 public:
  void emit(std::string_view key, Number value);
  /// A null deletes the row.
  void set(std::string_view key, std::optional<Number> value);

  /// The number of records or rows, and a hash of them.
  [[nodiscard]] std::pair<std::size_t, std::size_t> digest();

 private:
  struct Update {
    std::size_t key_hash;
    std::size_t order;
    std::optional<Number> value;

    auto operator<=>(const Update&) const = default;
  };

  void add(std::size_t key_hash, Number value);

  std::size_t records_ = 0;
  std::size_t hash_ = 0;
  std::vector<Update> updates_;
};

enum class Output : std::uint8_t { stream, table };

enum class Inputs : std::uint8_t {
  /// All events are in "left".
  one,
  two,
  /// "right" is read to its end before "left" has a record.
  right_first
};

/// A topology from the topics "left" and "right" to "out", and a plain model of it.
struct Job {
  Output output = Output::stream;
  std::function<void(millrace::Topology&)> build;
  std::function<void(const Events&, Outcome&)> model;
  Inputs inputs = Inputs::one;
};

/// A case that times a node on one partition of the embedded log, from the input's commit until it has
/// stopped, and then compares its output with the model's.
void add_job(Cases& cases, const std::string& name, const Job& job);

template <class T>
using ByKey = std::unordered_map<Key, T>;

/// Each key's events, in order.
ByKey<Events> by_key(const Events& events);

Stream stream_of(millrace::Topology& topology, const char* topic = "left");
Table table_of(millrace::Topology& topology, const char* topic = "left");

}  // namespace width
