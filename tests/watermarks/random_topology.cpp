#include "random_topology.hpp"

#include "millrace/millrace.hpp"

namespace watermarks_test {
namespace {

constexpr std::int32_t key_count = 8;

string derive_key(const string& value) { return std::to_string(partition_for(value, key_count)); }

/// Keeps values short through a chain of joins.
struct CombineValues {
  string operator()(const std::optional<string>& left, const std::optional<string>& right) const {
    return std::to_string(partition_for(left.value_or("") + "+" + right.value_or(""), 1000));
  }
};

TextStream remove_null_values(const TextStream& stream) {
  return stream.filter([](const std::optional<string>& value) { return value.has_value(); });
}

}  // namespace

RandomTopology::RandomTopology(std::uint64_t seed) : random_(seed) {
  for (const char* topic : {"in0", "in1"}) branches_.push_back({topology.stream<string, string>(topic)});
  for (std::size_t remaining = 2 + pick_below(5); remaining > 0; --remaining) {
    const string name = "s" + std::to_string(branches_.size());
    description += "\n" + name + " =";
    const Branch branch = make_branch(name);
    branches_.push_back(branch);
    const auto size = std::chrono::milliseconds{5 + pick_below(40)};
    write_counts(count_by_key(branch.stream, size, name + "-counts"), name);
    if (branch.is_deterministic) deterministic_topics.push_back(name);
  }
}

const RandomTopology::Branch& RandomTopology::pick_branch() {
  const std::size_t index = std::max(pick_below(branches_.size()), pick_below(branches_.size()));
  description += " s" + std::to_string(index);
  return branches_[index];
}

RandomTopology::Branch RandomTopology::make_branch(const string& name) {
  const std::size_t kind = pick_below(10);
  if (kind < 2) return make_stream_join(name);
  if (kind < 4) return make_table_join(name);
  if (kind < 6) return make_windows(name);
  const auto [stream, is_deterministic] = pick_branch();
  if (kind == 6) {
    description += " merge";
    const Branch& other = pick_branch();
    return {stream.merge(other.stream), is_deterministic && other.is_deterministic};
  }
  if (kind == 7) {
    description += " filter";
    return {stream.filter([](const string& value) { return partition_for(value, 3) != 0; }),
            is_deterministic};
  }
  description += kind == 8 ? " select_key" : " select_key, repartition";
  const TextStream rekeyed = stream.select_key(derive_key);
  return {kind == 8 ? rekeyed : rekeyed.repartition(name), is_deterministic};
}

RandomTopology::Branch RandomTopology::make_stream_join(const string& name) {
  const Branch left = pick_branch();
  const bool is_self_join = pick_below(2) == 0;
  const bool is_outer = pick_below(3) == 0;
  description += string{is_outer ? " outer_join" : " join"} + (is_self_join ? " a re-keyed copy" : "");
  const Branch right =
      is_self_join ? Branch{left.stream.select_key(derive_key), left.is_deterministic} : pick_branch();
  const auto reach = std::chrono::milliseconds{1 + pick_below(8)};
  const JoinWindows windows{.before = reach, .after = reach, .grace = 0ms};
  if (is_outer)
    return {repartition_delayed(left.stream.outer_join(right.stream, CombineValues{}, windows, name), name),
            false};
  return {left.stream.join(right.stream, CombineValues{}, windows, name),
          left.is_deterministic && right.is_deterministic};
}

RandomTopology::Branch RandomTopology::make_table_join(const string& name) {
  const TextStream left = pick_branch().stream;
  const bool is_foreign_key = pick_below(3) != 0;
  description += is_foreign_key ? " foreign_key_join" : " join the table of";
  const Table<string, string> right = pick_branch().stream.to_table(name + "-right-rows");
  if (!is_foreign_key) return {left.join(right, CombineValues{}, name), false};
  const auto joined =
      left.to_table(name + "-left-rows").foreign_key_join(right, derive_key, CombineValues{}, name);
  return {remove_null_values(joined.to_stream()), false};
}

RandomTopology::Branch RandomTopology::make_windows(const string& name) {
  const auto [stream, is_deterministic] = pick_branch();
  if (pick_below(3) != 0) return {repartition_delayed(make_final_results(stream, name), name), false};
  description += " count";
  return {unwrap_windows(count_by_key(stream, 20ms, name)), false};
}

TextStream RandomTopology::make_final_results(const TextStream& stream, const string& name) {
  const auto size = std::chrono::milliseconds{10 + pick_below(30)};
  const auto count = [&](const char* label, const auto& windows) {
    description += label;
    return WindowCounts{stream.group_by_key().windowed_by(windows).count(name)};
  };
  switch (pick_below(5)) {
    case 0:
      return unwrap_windows(
          count(" sessions on close", SessionWindows{.gap = size, .grace = 0ms, .emit = Emit::on_close}));
    case 1:
      return unwrap_windows(
          count(" sliding on close", SlidingWindows{.size = size, .grace = 0ms, .emit = Emit::on_close}));
    case 2:
      return unwrap_windows(
          count(" hopping, suppressed", HoppingWindows{.size = size, .advance = 10ms, .grace = 0ms})
              .suppress(UntilWindowCloses{}));
    case 3:
      return unwrap_windows(count(" tumbling, rate-limited", TumblingWindows{.size = size, .grace = 0ms})
                                .suppress(UntilTimeLimit{.limit = 15ms}));
    default:
      return unwrap_windows(
          count(" tumbling on close", TumblingWindows{.size = size, .grace = 0ms, .emit = Emit::on_close}));
  }
}

// Within one task, and with no repartition upstream, delayed results are late exactly when Kafka Streams says
// so.
TextStream RandomTopology::repartition_delayed(const TextStream& stream, const string& name) {
  return stream.repartition(name + "-delayed");
}

Input make_random_input(std::uint64_t seed) {
  std::mt19937_64 random{seed};
  Input input;
  Timestamp time = 0;
  for (int number = 0; number < 60; ++number) {
    time += static_cast<Timestamp>(random() % 20 == 0 ? 100 : random() % 8);
    const auto key = std::min(random() % key_count, random() % key_count);
    input.push_back({random() % 3 == 0 ? "in1" : "in0", {std::to_string(key), std::to_string(number), time}});
  }
  return input;
}

}  // namespace watermarks_test
