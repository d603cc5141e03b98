#include <map>

#include "millrace/state/row_index.hpp"
#include "tests/engine/text.hpp"

using namespace millrace;

namespace {

using Grouped = GroupedStream<Text, Text>;

void refuse(const Text& text, char mark) {
  if (text.contains(mark)) throw std::runtime_error{Text{"it has "} + mark};
}

struct PickySerde {
  static void write(const Text& text, Text& out) {
    out += text;
    refuse(text, mark);
  }
  static Text read(std::string_view bytes) { return Text{bytes}; }

  static constexpr char mark = '$';
};

/// Values are `key:rest`. The key function refuses a '?', and makes a huge key of a '^'.
Text key_in(const Text& value) {
  refuse(value, '?');
  return value == "^" ? Text(12 << 20, 'x') : value.substr(0, value.find(':'));
}

void add_size(const Text& value, std::int64_t& total) {
  total += std::ssize(value);
  refuse(value, '!');
}

struct Job {
  template <class Finish>
  Job(Finish finish, const Lines& values, const Serdes<Text, Text>& serdes = {}) {
    Topology topology{"bad"};
    finish(topology.stream<Text, Text>("in").select_key(key_in).named("key").group_by_key(serdes));
    driver.emplace(topology, TestOptions{.dead_letter_topic = "dead"});
    for (const Text& value : values) enqueue(*driver, "in", "k", value);
    driver->run();
  }

  /// As `value cause`, sorted.
  Lines letters() {
    Lines lines;
    for (const auto& letter : driver->read<Text, Text>("dead")) {
      const auto cause = std::ranges::find(letter.headers, "millrace.cause", &Header::name);
      lines.push_back(*letter.value + " " + cause->value->substr(0, 8));
    }
    std::ranges::sort(lines);
    return lines;
  }

  Lines numbers() { return lines_of<std::int64_t>(*driver, "out"); }

  std::optional<TestDriver> driver;
};

}  // namespace

BOOST_AUTO_TEST_SUITE(partial_aggregates)

BOOST_AUTO_TEST_CASE(a_key_function_an_aggregator_or_a_serde_blames_its_own_source_record) {
  const auto sizes = [](const Grouped& grouped) {
    grouped.aggregate(std::int64_t{0}, add_size, commutative(std::plus<>{})).to("out");
  };
  Job job{sizes, {"a:1", "a:?", "a:!", "$:1", "b:!", "a:22"}, {.key_serde = PickySerde{}}};
  check_lines(job.letters(), {"$:1 it has $", "a:! it has !", "a:? it has ?", "b:! it has !"});
  check_lines(job.numbers(), {"a=3", "a=7"});

  Job plain{sizes, {"a:1", "a:!", "b:!", "a:22"}};
  check_lines(plain.letters(), {"a:! it has !", "b:! it has !"});
  check_lines(plain.numbers(), {"a=7"});
}

BOOST_AUTO_TEST_CASE(a_reducer_or_its_serde_costs_only_the_one_record) {
  const auto append = [](Text& so_far, const Text& value) {
    so_far += value;
    refuse(value, '!');
  };
  Job job{[&](const Grouped& grouped) { grouped.reduce(commutative(append)).to("out"); },
          {"a:1", "a:!", "a:$", "a:2"},
          {.value_serde = PickySerde{}}};
  check_lines(job.letters(), {"a:! it has !", "a:$ it has $"});
  check_lines(lines_of(*job.driver, "out"), {"a=a:1", "a=a:1a:2"});
}

BOOST_AUTO_TEST_CASE(counts_that_go_straight_to_a_topic_are_still_combined) {
  Job job{[](const Grouped& grouped) { grouped.count().to("out"); }, {"a:1", "a:?", "^", "a:2", "a:3"}};
  check_lines(job.letters(), {"^ a record", "a:? it has ?"});
  check_lines(job.numbers(), {"a=3"});
}

BOOST_AUTO_TEST_CASE(counts_that_a_function_sees_are_all_kept) {
  const auto not_three = [](std::int64_t count) { refuse(std::to_string(count), '3'); };
  const Lines values{"a:1", "a:2", "a:3"};
  Job peeking{[&](const Grouped& grouped) { grouped.count().to_stream().peek(not_three).to("out"); }, values};
  check_lines(peeking.numbers(), {"a=1", "a=2"});

  const auto place = [&](const MaybeText&, const std::optional<std::int64_t>& count, std::int32_t) {
    not_three(*count);
    return std::vector{0};
  };
  Job placing{[&](const Grouped& grouped) { grouped.count().to("out", {.partitioner = place}); }, values};
  check_lines(placing.numbers(), {"a=1", "a=2"});
}

BOOST_AUTO_TEST_CASE(a_table_large_enough_to_prefetch_undoes_the_right_rows) {
  Topology topology{"bad"};
  topology.stream<Text, Text>("in").group_by_key().aggregate(std::int64_t{0}, add_size).to("out");
  TestDriver driver{topology, {.dead_letter_topic = "dead"}};
  constexpr std::size_t keys = detail::least_rows_to_prefetch + 500;
  std::map<Text, std::int64_t> expected;
  Lines bad;
  for (std::size_t number = 0; number < 2 * keys; ++number) {
    const Text key = std::to_string(number % keys);
    const Text value = std::to_string(number) + (number % 7 == 0 ? "!" : "");
    enqueue(driver, "in", key, value);
    if (number % 7 == 0) {
      bad.emplace_back(key).append("=").append(value);
    } else {
      expected[key] += std::ssize(value);
    }
  }
  driver.run();
  std::map<Text, std::int64_t> last;
  for (const auto& record : driver.read<Text, std::int64_t>("out")) last[*record.key] = record.value.value();
  BOOST_TEST((last == expected));
  check_lines(lines_of(driver, "dead"), bad);
}

BOOST_AUTO_TEST_SUITE_END()
