#include <boost/test/unit_test.hpp>
#include <cstdlib>
#include <filesystem>
#include <millrace/millrace.hpp>
#include <random>

#include "millrace/runtime/log/embedded_log.hpp"
#include "millrace/runtime/log/kafka_log.hpp"
#include "millrace/runtime/log/read_to_end.hpp"

namespace {

using Text = std::string;
using Rows = std::vector<std::pair<Text, Text>>;

/// An application that joins orders with prices, and a way into its log from outside.
class Shop {
 public:
  explicit Shop(bool on_kafka) {
    settings_.data_dir = std::filesystem::temp_directory_path() / id_;
    settings_.log_level = millrace::Severity::warning;
    if (on_kafka) {
      const char* broker = std::getenv("MILLRACE_TEST_BROKER");
      BOOST_REQUIRE_MESSAGE(broker != nullptr, "MILLRACE_TEST_BROKER must hold a broker's address");
      settings_.bootstrap_servers = broker;
    }
    log = on_kafka ? millrace::open_kafka_log({settings_.bootstrap_servers})
                   : millrace::open_embedded_log(settings_.data_dir + "/log.sqlite");
    log->create(std::vector<millrace::TopicSpec>{{prices, 1, millrace::Cleanup::trim}, {orders}, {priced}});
    writer_ = log->open_writer(id_ + "-outside");
    topology_.stream<Text, Text>(orders)
        .left_join(
            topology_.global_table<Text, Text>(prices, "prices"), [](const Text& product) { return product; },
            [](const Text&, const std::optional<Text>& price) { return price.value_or("unknown"); })
        .to(priced);
  }

  ~Shop() {
    node.reset();
    std::filesystem::remove_all(settings_.data_dir);
  }

  void write(const Text& topic, const Rows& rows) {
    millrace::RecordBuffer records;
    for (const auto& [key, value] : rows) records.append({key, value, now_});
    std::vector<millrace::Append> appends{{{topic, 0}, &records}};
    writer_->commit(appends);
  }

  void start() {
    node.emplace(topology_, settings_).start();
    node->wait_until_idle();
  }

  [[nodiscard]] Text last_price() const {
    Text price;
    millrace::read_to_end(*log, {priced, 0}, 0, [&](const auto& record) { price = *record.value; });
    return price;
  }

  Rows table() { return node->store<Text, Text>("prices").all(); }

 private:
  Text id_ = "shop-" + std::to_string(std::random_device{}());

 public:
  const Text prices = id_ + "-prices";
  const Text orders = id_ + "-orders";
  const Text priced = id_ + "-priced";
  std::unique_ptr<millrace::Log> log;
  std::optional<millrace::Node> node;

 private:
  millrace::Timestamp now_ = std::time(nullptr) * 1000;
  millrace::Settings settings_;
  millrace::Topology topology_{id_};
  std::unique_ptr<millrace::Writer> writer_;
};

// The topic's first record is at offset 1, and the order's product is in its last, several polls later.
void check_loading_and_following(Shop& shop) {
  shop.write(shop.prices, {{"trimmed", "0"}});
  shop.log->trim(std::vector<millrace::PartitionOffset>{{{shop.prices, 0}, 1}});
  Rows rows;
  for (int number = 0; number < 70'000; ++number) rows.emplace_back(std::to_string(number % 100), "1");
  rows.emplace_back("tea", "2");
  shop.write(shop.prices, rows);
  shop.write(shop.orders, {{"o", "tea"}});
  shop.start();
  BOOST_TEST(shop.last_price() == "2");
  BOOST_TEST(shop.table().size() == 101);

  shop.node->write(shop.prices, millrace::Record<Text, Text>{"tea", "3"});
  shop.node->wait_until_idle();
  shop.node->write(shop.orders, millrace::Record<Text, Text>{"o", "tea"});
  shop.node->wait_until_idle();
  BOOST_TEST(shop.last_price() == "3");
}

}  // namespace

BOOST_AUTO_TEST_SUITE(embedded)

BOOST_AUTO_TEST_CASE(it_is_loaded_before_any_join_and_then_followed) {
  Shop shop{false};
  check_loading_and_following(shop);
}

BOOST_AUTO_TEST_CASE(the_local_copy_is_reloaded_if_its_topic_has_lost_records_or_is_new) {
  Shop shop{false};
  const auto trim_before = [&](millrace::Offset offset) {
    shop.log->trim(std::vector<millrace::PartitionOffset>{{{shop.prices, 0}, offset}});
  };
  shop.write(shop.prices, {{"a", "1"}});
  shop.start();
  shop.node.reset();

  // A node that loads the topic now lacks this row, so every node must.
  trim_before(1);
  shop.write(shop.prices, {{"b", "1"}});
  shop.start();
  BOOST_TEST((shop.table() == Rows{{"b", "1"}}));
  shop.node.reset();

  shop.write(shop.prices, {{"missed", "1"}, {"c", "1"}});
  trim_before(3);
  shop.start();
  BOOST_TEST((shop.table() == Rows{{"c", "1"}}));
  shop.node.reset();

  shop.log->remove(std::vector{shop.prices});
  shop.log->create(std::vector<millrace::TopicSpec>{{shop.prices}});
  shop.write(shop.prices, Rows(4, {"new", "1"}));
  shop.start();
  BOOST_TEST((shop.table() == Rows{{"new", "1"}}));
}

BOOST_AUTO_TEST_CASE(a_missing_topic_is_made_so_that_it_keeps_its_rows) {
  Shop shop{false};
  shop.log->remove(std::vector{shop.prices});
  shop.start();
  BOOST_TEST((shop.log->find_topic(shop.prices).value().cleanup == millrace::Cleanup::compact));
}

BOOST_AUTO_TEST_SUITE_END()

BOOST_AUTO_TEST_SUITE(kafka)

BOOST_AUTO_TEST_CASE(a_transactional_topic_that_starts_at_offset_1_is_loaded_and_followed) {
  Shop shop{true};
  check_loading_and_following(shop);
}

BOOST_AUTO_TEST_SUITE_END()
