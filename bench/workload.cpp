// The referee's jobs, written as a user would write them. README.md describes each.
#include <charconv>
#include <cstdint>
#include <iostream>
#include <map>
#include <millrace/millrace.hpp>

#include "application_id.hpp"
#include "examples/words.hpp"

namespace {

using namespace std::chrono_literals;

using Text = millrace::Stream<std::string, std::string>;

struct Inputs {
  millrace::Topology& topology;
  Text in;
  std::string other;
};

std::int64_t leading_number(std::string_view text) {
  std::int64_t number = 0;
  if (std::from_chars(text.begin(), text.end(), number).ec != std::errc{})
    throw std::invalid_argument("not a number");
  return number;
}

constexpr auto as_text = [](std::int64_t number) { return std::to_string(number); };

Text filter(const Inputs& inputs) {
  return inputs.in.filter_not([](const std::string& value) { return value.starts_with("ABC"); })
      .map_values([](std::string value) { return lower_case(std::move(value)); });
}

Text word_count(const Inputs& inputs) {
  return inputs.in.flat_map_values([](const std::string& line) { return split_words(line); })
      .group_by([](const auto&, const auto& word) { return word; })
      .count()
      .to_stream()
      .map_values(as_text);
}

Text clicks(const Inputs& inputs) {
  return inputs.in
      .left_join(inputs.topology.table<std::string, std::string>(inputs.other),
                 [](const std::string& count, const std::optional<std::string>& region) {
                   return std::pair{region.value_or("UNKNOWN"), leading_number(count)};
                 })
      .map([](auto region_and_count) { return region_and_count; })
      .group_by_key()
      .reduce(millrace::commutative(std::plus<>{}))
      .to_stream()
      .map_values(as_text);
}

Text enrich(const Inputs& inputs) {
  return inputs.in.select_key([](std::string_view value) { return value.substr(0, value.find(' ')); })
      .join(inputs.topology.table<std::string, std::string>(inputs.other),
            [](const std::string& value, const std::string& region) { return region + " " + value; });
}

Text windows(const Inputs& inputs) {
  return inputs.in.group_by_key()
      .windowed_by(millrace::HoppingWindows{.size = 10s, .advance = 2s, .grace = 5s})
      .count()
      .to_stream()
      .map([](const auto& window, std::int64_t count) {
        return std::pair{window.key + "@" + as_text(window.start), as_text(count)};
      });
}

Text sessions(const Inputs& inputs) {
  return inputs.in.group_by_key()
      .windowed_by(millrace::SessionWindows{.gap = 10s, .grace = 5s})
      .count()
      .map_values(as_text)
      .to_stream()
      .select_key([](const auto& session, const std::optional<std::string>& /*count*/) {
        return session.key + "@" + as_text(session.start) + "-" + as_text(session.end);
      });
}

Text join(const Inputs& inputs) {
  return inputs.in.join(
      inputs.topology.stream<std::string, std::string>(inputs.other),
      [](const std::string& order, const std::string& payment) { return order + "|" + payment; },
      {.before = 5s, .after = 5s, .grace = 1h});
}

Text profiles(const Inputs& inputs) {
  return inputs.in.group_by_key()
      .aggregate("0 ", [](const std::string& value,
                          const std::string& old) { return as_text(leading_number(old) + 1) + " " + value; })
      .to_stream();
}

}  // namespace

int main(int argc, char** argv) try {
  const std::map<std::string_view, Text (*)(const Inputs&)> jobs{
      {"filter", filter},   {"word-count", word_count}, {"clicks", clicks}, {"enrich", enrich},
      {"windows", windows}, {"sessions", sessions},     {"join", join},     {"profiles", profiles}};

  const std::string id = application_id(argc, argv);
  if (id.empty() || !jobs.contains(argv[1])) {
    std::cerr << "usage: millrace-workload WORKLOAD --application-id ID [OPTION...]\nworkloads:";
    for (const auto& [name, job] : jobs) std::cerr << ' ' << name;
    std::cerr << '\n';
    return 2;
  }

  millrace::Topology topology{id};
  jobs.at(argv[1])({topology, topology.stream<std::string, std::string>(id + "-in"), id + "-other"})
      .to(id + "-out");
  return millrace::run(topology, argc - 1, argv + 1);
} catch (const std::exception& error) {
  std::cerr << error.what() << '\n';
  return 1;
}
