// The samples of docs/topologies.md and docs/testing.md.
#include <cstdint>

#include "tests/engine/text.hpp"

struct Point {
  std::int32_t x = 0;
  std::int32_t y = 0;
};

template <>
struct millrace::DefaultSerde<Point> {
  static std::string format() { return "point as x,y"; }
  static void write(const Point& point, std::string& out) {
    out += std::to_string(point.x) + "," + std::to_string(point.y);
  }
  static Point read(std::string_view bytes) {
    const auto comma = bytes.find(',');
    if (comma == std::string_view::npos) throw std::invalid_argument("no comma");
    return {std::stoi(std::string{bytes}), std::stoi(std::string{bytes.substr(comma + 1)})};
  }
};

BOOST_AUTO_TEST_SUITE(manual)

BOOST_AUTO_TEST_CASE(a_type_of_ones_own_is_read_stored_and_written) {
  millrace::Topology topology{"walks"};
  topology.stream<std::string, Point>("steps")
      .group_by_key()
      .aggregate(
          Point{},
          [](const Point& step, Point& place) {
            place.x += step.x;
            place.y += step.y;
          },
          "places")
      .to("positions");

  millrace::TestDriver driver{topology, {.partitions = 4}};
  driver.write<std::string, Point>("steps", {.key = "robot", .value = Point{1, 2}});
  driver.restart();
  driver.write<std::string, Point>("steps", {.key = "robot", .value = Point{3, 0}});

  const auto positions = driver.read<std::string, std::string>("positions");
  BOOST_TEST(positions.back().value.value() == "4,2");
  BOOST_TEST((driver.store<std::string, Point>("places").get("robot")->x == 4));
}

BOOST_AUTO_TEST_CASE(nulls_are_seen_and_made_with_optionals) {
  millrace::Topology topology{"nulls"};
  const auto notes = topology.stream<std::string, std::string>("notes");
  notes.map_values([](const std::optional<std::string>& note) { return note.value_or("(deleted)"); })
      .to("history");
  const auto [urgent, others] =
      notes.split([](const std::optional<std::string>& note) { return note == "fire"; });
  urgent.to("urgent");
  others.to("others");

  millrace::TestDriver driver{topology};
  write(driver, "notes", "k", "fire");
  write(driver, "notes", "k", std::nullopt);
  check_lines(lines_of(driver, "history"), {"k=fire", "k=(deleted)"});
  check_lines(lines_of(driver, "urgent"), {"k=fire"});
  check_lines(lines_of(driver, "others"), {"k=null"});
}

BOOST_AUTO_TEST_SUITE_END()
