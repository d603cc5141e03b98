#include <unistd.h>

#include <filesystem>
#include <millrace/runtime/testing/test_driver.hpp>

#include "examples/movies.hpp"
#include "tests/formats/expect.hpp"
#include "tests/formats/versions.hpp"

using namespace millrace;
using Text = std::string;

namespace {

struct Folder {
  ~Folder() { std::filesystem::remove_all(path); }
  Text path = std::filesystem::temp_directory_path() / ("millrace-formats-" + std::to_string(getpid()));
};

/// Keeps each name's latest account, behind a repartition.
template <class Account>
Topology accounts() {
  Topology topology{"accounts"};
  topology.stream<Text, Account>("updates").repartition("shuffled").to_table().materialize("accounts");
  return topology;
}

Settings settings_in(const Folder& folder) {
  return {.data_dir = folder.path, .partitions = 2, .log_level = Severity::error};
}

template <class Account, class Use>
void run_as(const Folder& folder, Use use) {
  Node node{accounts<Account>(), settings_in(folder)};
  node.start();
  use(node.store<Text, Account>("accounts"));
  node.wait_until_idle();
}

struct Digits {
  static Text format() { return "digits"; }
  static void write(std::int64_t number, Text& out) { out += std::to_string(number); }
  static std::int64_t read(std::string_view bytes) { return std::stoll(Text{bytes}); }
};

/// Looks each visitor up in a table, and in a global one, whose producer writes keys as `producer` does.
void check_joins(const Serde<First>& own, const Serde<Grown>& producer) {
  Topology topology{"visits"};
  const auto key_of = [](const Text& name) { return First{name, 7}; };
  const auto both = [](const Text& name, const Text& city) { return name + " in " + city; };
  const auto visitors = topology.stream<Text, Text>("visitors");
  visitors.select_key(key_of)
      .join(topology.table<First, Text>("cities", {.key_serde = own}), both)
      .to("local", {.key_serde = JsonSerde<First>{}});
  const auto global =
      topology.global_table<First, First>("friends", "friends", {.key_serde = own, .value_serde = own});
  visitors.join(global, key_of, [](const Text& /*name*/, const First& row) { return row.owner; })
      .to("global");

  TestDriver driver{topology, {.partitions = 7}};
  constexpr std::size_t count = 30;
  for (std::size_t each = 0; each < count; ++each) {
    const Grown key{"EUR", 7, std::to_string(each)};
    driver.enqueue<Grown, Text>("cities", {key, "Oslo"}, {producer});
    driver.enqueue<Grown, Grown>("friends", {key, Grown{"CHF", 1, "bob"}}, {producer, producer});
  }
  driver.run();
  for (std::size_t each = 0; each < count; ++each)
    driver.write<Text, Text>("visitors", {"k", std::to_string(each)});
  const auto joined = driver.read<First, Text>("local");
  BOOST_TEST(joined.size() == count);
  for (const auto& record : joined) BOOST_TEST(*record.value == record.key->owner + " in Oslo");
  const auto looked_up = driver.read<Text, Text>("global");
  BOOST_TEST_REQUIRE(looked_up.size() == count);
  BOOST_TEST(*looked_up[0].value == "bob");
  BOOST_TEST((driver.store<First, First>("friends").get({"3", 7}).value().owner == "bob"));
}

}  // namespace

BOOST_AUTO_TEST_SUITE(topologies)

BOOST_AUTO_TEST_CASE(movies_get_their_years) {
  TestDriver driver{movies_topology()};
  driver.write<std::int64_t, RawMovie>("raw-movies", {294, RawMovie{294, "Die Hard::1988", "action"}},
                                       {.value_serde = RegistryAvroSerde<RawMovie>{}});
  const auto movies = driver.read<std::int64_t, Movie>("movies", {.value_serde = RegistryAvroSerde<Movie>{}});
  BOOST_TEST_REQUIRE(movies.size() == 1);
  BOOST_TEST(*movies[0].key == 294);
  BOOST_TEST(written(JsonSerde<Movie>{}, *movies[0].value) ==
             R"({"id":294,"title":"Die Hard","release_year":1988,"genre":"action"})");
  expect_error<Error>("no schema with the id 99",
                      [&] { driver.write<std::int64_t, Text>("raw-movies", {1, Text{"\0\0\0\0c", 5}}); });
}

// The producer's schema has another id, another order and one more field.
BOOST_AUTO_TEST_CASE(a_join_places_keys_as_their_producer_does) {
  check_joins(RegistryAvroSerde<First>{}, RegistryAvroSerde<Grown>{});
}

BOOST_AUTO_TEST_CASE(a_join_behind_an_aggregate_needs_the_other_sides_key_serde) {
  const auto joining = [](const Serde<std::int64_t>& grouping) {
    Topology topology{"visits"};
    topology.stream<Text, Text>("visits")
        .select_key([](const Text& user) { return std::int64_t{std::stoll(user)}; })
        .group_by_key({.key_serde = grouping})
        .count("counts")
        .join(topology.table<std::int64_t, Text>("users", {.key_serde = Digits{}}),
              [](std::int64_t /*count*/, const Text& name) { return name; })
        .to("out", {.key_serde = Digits{}});
    return topology;
  };
  expect_error<SetupError>("writes them as int64, but the topic 'users' has them as digits",
                           [&] { TestDriver{joining({})}; });
  TestDriver driver{joining(Digits{}), {.partitions = 7}};
  for (int user = 0; user < 30; ++user) {
    driver.write<Text, Text>("users", {std::to_string(user), "name"});
    driver.write<Text, Text>("visits", {"k", std::to_string(user)});
  }
  BOOST_TEST((driver.read<Text, Text>("out").size() == 30U));
}

BOOST_AUTO_TEST_CASE(windowed_keys_meet_the_windows_of_a_topics_keys) {
  constexpr std::chrono::seconds size{10};
  const Serde<First> avro = RegistryAvroSerde<First>{};
  Topology topology{"labels"};
  const auto counts = topology.stream<First, Text>("events", {.key_serde = avro})
                          .group_by_key()
                          .windowed_by(TumblingWindows{.size = size, .grace = size})
                          .count("counts");
  topology.stream<Text, Text>("asked")
      .select_key([](const Text& name) { return Windowed<First>{{name, 1}, 0, 10'000}; })
      .join(counts, [](const Text& name, std::int64_t /*count*/) { return name; })
      .select_key([](const Text& name) { return name; })
      .to("out");
  TestDriver driver{topology, {.partitions = 7}};
  for (int user = 0; user < 30; ++user) {
    driver.write<First, Text>("events", {First{std::to_string(user), 1}, "x", 5}, {avro});
    driver.write<Text, Text>("asked", {"k", std::to_string(user), 6});
  }
  BOOST_TEST((driver.read<Text, Text>("out").size() == 30U));
}

BOOST_AUTO_TEST_CASE(a_key_keeps_its_row_whatever_its_schema_id) {
  Topology topology{"counts"};
  topology.stream<First, Text>("events", {.key_serde = RegistryAvroSerde<First>{}})
      .group_by_key()
      .count("counts");
  TestDriver driver{topology};
  driver.write<First, Text>("events", {First{"ann", 1}, "x"}, {RegistryAvroSerde<First>{}});
  driver.write<Grown, Text>("events", {Grown{"EUR", 1, "ann"}, "x"}, {RegistryAvroSerde<Grown>{}});
  BOOST_TEST((driver.store<First, std::int64_t>("counts").get({"ann", 1}).value() == 2));
}

BOOST_AUTO_TEST_CASE(a_key_may_not_migrate) {
  expect_error<SetupError>("migration",
                           [] { return Topology{"keys"}.key_value_store<Migrated, Text>("rows"); });
}

BOOST_AUTO_TEST_CASE(state_goes_through_an_upgrade_a_rollback_and_a_migration) {
  const Folder folder;
  {
    Node old{accounts<First>(), settings_in(folder)};
    old.start();
    old.write<Text, First>("updates", {"a", First{"ann", 250}});
    old.wait_until_idle();
    Node upgraded{accounts<Grown>(), settings_in(folder)};
    upgraded.start();
    upgraded.write<Text, Grown>("updates", {"b", Grown{"EUR", 100, "bob"}});
    upgraded.wait_until_idle();
    BOOST_TEST((old.store<Text, First>("accounts").get("b").value().owner == "bob"));
    old.stop();
    upgraded.write<Text, Grown>("updates", {"c", Grown{"CHF", 5, "cy"}});
    upgraded.wait_until_idle();
    BOOST_TEST((upgraded.store<Text, Grown>("accounts").get("a").value().currency == "EUR"));
    BOOST_TEST((upgraded.store<Text, Grown>("accounts").get("c").value().currency == "CHF"));
  }
  run_as<First>(folder, [](const auto& store) { BOOST_TEST(store.get("c").value().cents == 5); });
  const auto nothing = [](const auto& /*store*/) {};
  expect_error<SetupError>("the store 'accounts' held", [&] { run_as<Renamed>(folder, nothing); });
  run_as<Migrated>(folder, [](const auto& store) { BOOST_TEST(store.get("a").value().euros == 2.5); });
  expect_error<SetupError>("the store 'accounts' held", [&] { run_as<First>(folder, nothing); });
}

BOOST_AUTO_TEST_CASE(the_embedded_log_keeps_its_schemas) {
  const Folder folder;
  {
    Node node{movies_topology(), settings_in(folder)};
    node.start();
    node.write<std::int64_t, RawMovie>("raw-movies", {1, RawMovie{1, "Alien::1979", "horror"}},
                                       {.value_serde = RegistryAvroSerde<RawMovie>{}});
    node.wait_until_idle();
  }
  std::vector<int> years;
  Node node{movies_topology(), settings_in(folder)};
  node.subscribe<std::int64_t, Movie>("movies",
                                      [&](auto record) { years.push_back(record.value->release_year); },
                                      From::beginning, {.value_serde = RegistryAvroSerde<Movie>{}});
  node.start();
  node.wait_until_idle();
  BOOST_TEST(years == std::vector{1979});
}

BOOST_AUTO_TEST_SUITE_END()
