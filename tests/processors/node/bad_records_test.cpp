// A global table's bad records and unsuitable topics, on real nodes.
#include <boost/describe.hpp>
#include <boost/test/unit_test.hpp>
#include <filesystem>
#include <millrace/millrace.hpp>
#include <millrace/proto/json.hpp>
#include <random>
#include <thread>

#include "millrace/cluster/admin.hpp"
#include "millrace/runtime/log/embedded_log.hpp"
#include "millrace/runtime/log/read_to_end.hpp"

namespace global_bad_records {

struct ProductId {
  std::string name;
};
BOOST_DESCRIBE_STRUCT(ProductId, (), (name))

namespace {

using millrace::Cleanup;
using millrace::TaskState;
using Strings = std::vector<std::string>;

constexpr const char* tea_key = R"({"name":"tea"})";

/// `orders` is joined with the global table `prices`, while `visits` is only copied.
struct PricingApplication {
  PricingApplication() {
    settings.data_dir = std::filesystem::temp_directory_path() /
                        ("global-bad-records-" + std::to_string(std::random_device{}()));
    settings.diagnostics = [](millrace::Severity /*severity*/, std::string_view /*line*/) {};
    log = millrace::open_embedded_log(settings.data_dir + "/log.sqlite");
    log->create(std::vector<millrace::TopicSpec>{
        {"prices", 1, Cleanup::compact}, {"orders"}, {"priced"}, {"visits"}, {"copied"}, {"letters"}});
    writer = log->open_writer("outside");
    topology.stream<std::string, std::string>("orders")
        .join(
            topology.global_table<ProductId, std::int64_t>("prices"),
            [](const std::string& product) { return ProductId{product}; },
            [](const std::string& /*product*/, std::int64_t price) { return std::to_string(price); })
        .to("priced");
    topology.stream<std::string, std::string>("visits").to("copied");
  }

  PricingApplication(const PricingApplication&) = delete;
  PricingApplication& operator=(const PricingApplication&) = delete;

  ~PricingApplication() {
    nodes.clear();
    std::filesystem::remove_all(settings.data_dir);
  }

  void write(const std::string& topic, const std::string& key, millrace::NullableBytes value) const {
    millrace::RecordBuffer records;
    records.append({key, value, std::time(nullptr) * 1000});
    millrace::Append append{{topic, 0}, &records};
    writer->commit({&append, 1});
  }

  void write_price(const std::string& key, std::int64_t price) const {
    std::string value;
    millrace::DefaultSerde<std::int64_t>::write(price, value);
    write("prices", key, value);
  }

  [[nodiscard]] Strings read_values(const std::string& topic) const {
    Strings values;
    millrace::read_to_end(*log, {topic, 0}, 0,
                          [&](const auto& record) { values.emplace_back(*record.value); });
    return values;
  }

  void start_node() { nodes.emplace_back(std::make_unique<millrace::Node>(topology, settings))->start(); }

  [[nodiscard]] millrace::TaskStatus get_task(const std::string& name) const {
    const millrace::Status status = nodes.front()->status();
    return *std::ranges::find(status.tasks, name, &millrace::TaskStatus::name);
  }

  static void wait_until(const std::function<bool()>& condition) {
    const auto deadline = std::chrono::steady_clock::now() + std::chrono::seconds{30};
    while (!condition()) {
      BOOST_REQUIRE(std::chrono::steady_clock::now() < deadline);
      std::this_thread::sleep_for(std::chrono::milliseconds{20});
    }
  }

  void check_halted(const std::string& expected_text) const {
    wait_until([&] { return get_task("orders/0").state == TaskState::halted; });
    const std::string failure = get_task("orders/0").failure;
    BOOST_TEST(failure.contains(expected_text), failure);
  }

  void check_order_is_priced(const std::string& expected_price) const {
    write("orders", "order", "tea");
    wait_until([&] { return read_values("priced") == Strings{expected_price}; });
  }

  millrace::Settings settings;
  millrace::Topology topology{"pricing"};
  std::unique_ptr<millrace::Log> log;
  std::unique_ptr<millrace::Writer> writer;
  std::vector<std::unique_ptr<millrace::Node>> nodes;
};

}  // namespace
}  // namespace global_bad_records

using global_bad_records::PricingApplication;
using global_bad_records::tea_key;

BOOST_FIXTURE_TEST_SUITE(embedded, PricingApplication)

BOOST_AUTO_TEST_CASE(a_bad_key_halts_only_the_tables_tasks_until_it_is_deleted) {
  write_price(tea_key, 1);
  start_node();
  write_price("x", 2);
  check_halted("topic 'prices', partition 0, offset 1");
  write("visits", "key", "visit");
  wait_until([&] { return read_values("copied").size() == 1; });
  BOOST_TEST(get_task("visits/0").starts == 1U);

  nodes.clear();
  start_node();
  check_halted("topic 'prices', partition 0, offset 1");
  write("prices", "x", std::nullopt);
  write_price(tea_key, 3);
  const auto prices = nodes.front()->store<global_bad_records::ProductId, std::int64_t>("prices");
  wait_until([&] { return prices.get({"tea"}) == 3; });
  millrace::detail::Admin{*log, "pricing"}.retry("orders/0");
  check_order_is_priced("3");
}

BOOST_AUTO_TEST_CASE(an_operator_turns_a_bad_key_into_a_dead_letter_for_all_nodes) {
  write_price("x", 2);
  write_price(tea_key, 1);
  start_node();
  check_halted("offset 0");
  BOOST_TEST(millrace::detail::Admin(*log, "pricing").dead_letter("orders/0", "letters").offset == 0);
  start_node();
  nodes.erase(nodes.begin());
  check_order_is_priced("1");
  BOOST_TEST(read_values("letters").size() == 1U);
}

BOOST_AUTO_TEST_CASE(a_bad_key_becomes_one_dead_letter_however_many_nodes_read_it) {
  settings.dead_letter_topic = "letters";
  write("prices", "x", "first");
  write_price(tea_key, 1);
  start_node();
  start_node();
  wait_until([&] { return read_values("letters").size() == 1; });
  nodes.erase(nodes.begin());
  write("prices", "y", "second");
  check_order_is_priced("1");
  wait_until([&] { return read_values("letters").size() >= 2; });
  nodes.clear();
  BOOST_TEST(read_values("letters") == (global_bad_records::Strings{"first", "second"}));
}

BOOST_AUTO_TEST_CASE(a_bad_value_is_reported_with_its_offset) {
  settings.retry_back_off = std::chrono::milliseconds{1};
  write_price(tea_key, 1);
  write("prices", tea_key, "cheap");
  write("orders", "order", "tea");
  start_node();
  check_halted("topic 'prices', partition 0, offset 1");
}

BOOST_AUTO_TEST_CASE(a_topic_whose_retention_has_deleted_rows_halts_the_tables_tasks) {
  log->remove(std::vector<std::string>{"prices"});
  log->create(std::vector<millrace::TopicSpec>{{"prices", 1, millrace::Cleanup::retain}});
  write_price(tea_key, 1);
  write_price(R"({"name":"coffee"})", 2);
  log->trim(std::vector<millrace::PartitionOffset>{{{"prices", 0}, 1}});
  start_node();
  check_halted("the topic 'prices' deletes old records");
}

BOOST_AUTO_TEST_SUITE_END()
