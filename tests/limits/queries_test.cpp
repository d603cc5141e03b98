#include <algorithm>
#include <random>

#include "tests/limits/halts.hpp"
#include "tests/limits/sizes.hpp"
#include "tests/monitoring/client.hpp"

using namespace millrace;
using namespace millrace::detail;
using namespace rig;
using std::string;

namespace {

string key_of(std::size_t number) { return std::to_string(100'000 + number); }

/// Partitions that make their rows when they are asked, so that a store can be larger than the test's memory.
struct MadeUpStore {
  [[nodiscard]] StoreAccess access() const {
    return {&spec, partitions, [this](std::int32_t partition, const StoreQuery& query) {
              return AwaitRows{[=, this] { return answer(partition, query); }};
            }};
  }

  [[nodiscard]] std::vector<StoreRow> answer(std::int32_t partition, const StoreQuery& query) const {
    AnswerRows rows{query};
    for (std::size_t number = 0; number < places.size(); ++number) {
      const string key = key_of(number);
      if (places[number] != partition || key > query.to.value_or(key)) continue;
      if (!rows.add({key, string(row_weight - weight_of({key}), 'x')})) break;
    }
    return rows.take();
  }

  /// Each row's partition.
  std::vector<std::int32_t> places;
  std::int32_t partitions = 20;
  std::size_t row_weight = mebibyte;
  StoreSpec spec{};
};

/// Half of them are in one partition.
std::vector<std::int32_t> skewed_places(std::size_t rows) {
  std::mt19937 random{1};
  std::vector<std::int32_t> places(rows);
  for (std::int32_t& place : places) place = random() % 2 == 0 ? 3 : static_cast<std::int32_t>(random() % 20);
  return places;
}

bool are_the_first(const std::vector<StoreRow>& rows, std::size_t count) {
  std::size_t number = 0;
  return rows.size() == count &&
         std::ranges::all_of(rows, [&](const StoreRow& row) { return row.key == key_of(number++); });
}

/// The texts that follow each such field in some JSON.
std::vector<string> fields_of(const string& json, const string& name) {
  const string start = "\"" + name + "\":\"";
  std::vector<string> found;
  for (std::size_t at = json.find(start); at != string::npos; at = json.find(start, at)) {
    at += start.size();
    found.push_back(json.substr(at, json.find('"', at) - at));
  }
  return found;
}

}  // namespace

BOOST_AUTO_TEST_SUITE(queries)

BOOST_AUTO_TEST_CASE(a_scan_returns_up_to_its_limit_and_refuses_more) {
  BOOST_TEST(are_the_first(MadeUpStore{skewed_places(256)}.access().rows({}), 256));
  for (const std::size_t rows : {257, 20'000}) {
    const MadeUpStore store{skewed_places(rows)};
    BOOST_TEST(mentions(error_of([&] { static_cast<void>(store.access().rows({})); }), {"limit of 256 MiB"}));
    BOOST_TEST(are_the_first(store.access().rows({.limit = 3}), 3));
    const std::vector<StoreRow> first = store.access().first_rows({.max_bytes = 5 * mebibyte});
    BOOST_TEST((are_the_first(first, 6) && is_cut(first)));
  }
}

BOOST_FIXTURE_TEST_CASE(pages_of_large_rows_end_early_and_miss_nothing, Rig) {
  constexpr std::size_t rows = 14;
  const auto owner = start(timelines(id), "a");
  Pairs written;
  std::vector<string> keys;
  // All in one partition, so that the store itself must cut its answer.
  for (std::size_t number = 0; keys.size() < rows; ++number) {
    if (partition_for(key_of(number), 2) == 0)
      written.emplace_back(keys.emplace_back(key_of(number)), string(400'000, 'x'));
  }
  produce("in", written);
  BOOST_REQUIRE_EQUAL(halt_of(*owner), "");
  Settings serving = settings("b");
  serving.http.listen = "127.0.0.1:0";
  Node asked{timelines(id), serving};
  asked.start();

  for (const string store : {"latest", "versions"}) {
    std::vector<string> seen;
    std::size_t pages = 0;
    for (std::vector<string> next{""}; !next.empty(); ++pages) {
      const Client client{asked.http_url()};
      client.send("GET /api/v1/stores/" + store + "?limit=10000&after=" + next[0] +
                  " HTTP/1.1\r\nConnection: close\r\n\r\n");
      const string page = client.read();
      BOOST_REQUIRE(status_of(page) == 200);
      BOOST_TEST(page.size() < 5 * mebibyte);
      std::ranges::copy(fields_of(page, "key"), std::back_inserter(seen));
      next = fields_of(page, "next");
    }
    BOOST_TEST(seen == keys);
    BOOST_TEST(pages == 2U);
  }
  const auto ask_for_huge_key = [&] {
    static_cast<void>(asked.store<string, string>("latest").get(string(49 * mebibyte, 'k')));
  };
  BOOST_TEST(mentions(error_of(ask_for_huge_key), {"limit of 48 MiB"}));
}

BOOST_AUTO_TEST_SUITE_END()
