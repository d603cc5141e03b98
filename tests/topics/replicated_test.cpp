// Runs under three_brokers.py, with only the ACLs of docs/security.md.
#include <cstdlib>
#include <sstream>

#include "millrace/runtime/log/kafka_log.hpp"
#include "tests/topics/fixture.hpp"

using namespace millrace;
using namespace rig;
using std::string;

namespace {

string get_required_variable(const char* name) {
  const char* value = std::getenv(name);
  BOOST_REQUIRE_MESSAGE(value != nullptr, name << " is not set: run this suite with three_brokers.py");
  return value;
}

struct ReplicatedFixture : TopicFixture {
  static constexpr const char* user = "application";

  ReplicatedFixture() {
    for (const char* name : {"in", "out"}) create(name);
    const std::map<string, rd_kafka_ResourceType_t> resources{
        {"Topic", RD_KAFKA_RESOURCE_TOPIC},
        {"Group", RD_KAFKA_RESOURCE_GROUP},
        {"TransactionalId", RD_KAFKA_RESOURCE_TRANSACTIONAL_ID}};
    const std::map<string, rd_kafka_AclOperation_t> operations{
        {"Create", RD_KAFKA_ACL_OPERATION_CREATE},
        {"Read", RD_KAFKA_ACL_OPERATION_READ},
        {"Write", RD_KAFKA_ACL_OPERATION_WRITE},
        {"Delete", RD_KAFKA_ACL_OPERATION_DELETE},
        {"DescribeConfigs", RD_KAFKA_ACL_OPERATION_DESCRIBE_CONFIGS}};
    std::istringstream acls{get_required_variable("MILLRACE_TEST_ACLS")};
    for (string resource, name, pattern, operation; acls >> resource >> name >> pattern >> operation;) {
      name = name == "INPUT" ? topic("in") : name == "OUTPUT" ? topic("out") : name.replace(0, 3, id);
      admin.add_acl(
          user, resources.at(resource), name,
          pattern == "literal" ? RD_KAFKA_RESOURCE_PATTERN_LITERAL : RD_KAFKA_RESOURCE_PATTERN_PREFIXED,
          operations.at(operation));
    }
  }

  Settings make_restricted_settings() {
    Settings restricted = settings();
    restricted.bootstrap_servers = get_required_variable("MILLRACE_TEST_SASL_BROKER");
    restricted.create_topics = false;
    restricted.kafka = {{"security.protocol", "SASL_PLAINTEXT"},
                        {"sasl.mechanism", "PLAIN"},
                        {"sasl.username", user},
                        {"sasl.password", "test-password"}};
    return restricted;
  }

  TestAdmin admin{broker};
};

}  // namespace

BOOST_FIXTURE_TEST_SUITE(replicated, ReplicatedFixture)

BOOST_AUTO_TEST_CASE(internal_topics_have_three_replicas) {
  admin.add_acl(user, RD_KAFKA_RESOURCE_TOPIC, topic("by-value"), RD_KAFKA_RESOURCE_PATTERN_LITERAL,
                RD_KAFKA_ACL_OPERATION_ALL);
  create("by-value");
  Node node{tally(id, {.by_value = true}), make_restricted_settings()};
  node.start();
  produce("in", numbered(0, 10));
  BOOST_TEST(eventually([&] { return read("by-value").size() == 10; }));
  for (const char* name : {"control", "positions", "tallies-changelog", "by-value-repartition"}) {
    const string internal_topic = topic("millrace-") + name;
    BOOST_TEST_CONTEXT(name) {
      BOOST_TEST(admin.get_replica_count(internal_topic) == 3);
      BOOST_TEST(admin.get_setting(internal_topic, "min.insync.replicas") == "2");
      BOOST_TEST(admin.get_setting(internal_topic, "unclean.leader.election.enable") == "false");
    }
  }
}

BOOST_AUTO_TEST_CASE(unsafe_internal_topics_need_explicit_settings) {
  create_configured_topic("millrace-control", {{"cleanup.policy", "compact"}}, 1, 3);
  create_configured_topic("millrace-positions", {{"cleanup.policy", "compact"}}, 3, 1);
  create_configured_topic("millrace-tallies-changelog",
                          {{"cleanup.policy", "compact"}, {"min.insync.replicas", "2"}}, 3);
  Settings restricted = make_restricted_settings();
  BOOST_TEST(
      mentions(get_start_error(tally(id), restricted),
               {"control' has 1 replica", "replication.factor=1", "positions' has min.insync.replicas=1",
                "topic.min.insync.replicas=1", "changelog' has unclean.leader.election.enable=true"}));

  restricted.replication_factor = 1;
  restricted.kafka["topic.min.insync.replicas"] = "1";
  const string error = get_start_error(tally(id), restricted);
  BOOST_TEST(mentions(error, {"topic.unclean.leader.election.enable=true"}));
  BOOST_TEST(!contains(error, "control'"));

  restricted.kafka["topic.unclean.leader.election.enable"] = "true";
  BOOST_TEST(get_start_error(tally(id), restricted) == "");
}

BOOST_AUTO_TEST_CASE(a_topic_chooser_ignores_topics_that_it_may_not_configure) {
  // Its name is outside every prefix of the application.
  const string unrelated_topic = id + "_unrelated";
  log->create(std::array{TopicSpec{unrelated_topic}});
  admin.add_acl(user, RD_KAFKA_RESOURCE_TOPIC, unrelated_topic, RD_KAFKA_RESOURCE_PATTERN_LITERAL,
                RD_KAFKA_ACL_OPERATION_DESCRIBE);
  Topology topology{id};
  topology.stream<string, string>(topic("in")).to([](const string& /*key*/, const string& value) {
    return value;
  });
  Node node{topology, make_restricted_settings()};
  node.start();
  produce("in", {{"k", topic("out")}});
  BOOST_TEST(eventually([&] { return read("out").size() == 1 || said("is halted") > 0; }));
  BOOST_REQUIRE(said("is halted") == 0U);

  produce("in", {{"k", unrelated_topic}});
  BOOST_TEST(eventually([&] { return said("is halted") > 0; }));
  BOOST_TEST(said("lacks the ACL DescribeConfigs") > 0U);
}

BOOST_AUTO_TEST_CASE(the_acls_do_not_cover_an_id_with_the_same_prefix) {
  const string other_id = id + "-eu";
  log->create(std::array{TopicSpec{other_id + "-millrace-positions"}});
  const Settings restricted = make_restricted_settings();
  const auto restricted_log =
      open_kafka_log({.bootstrap_servers = restricted.bootstrap_servers, .properties = restricted.kafka});
  BOOST_TEST(mentions(error_of([&] { restricted_log->remove(std::array{other_id + "-millrace-positions"}); }),
                      {"lacks the ACL"}));
  for (const char* suffix : {"-coordinator", "-millrace-0-1"})
    BOOST_TEST(mentions(error_of([&] { restricted_log->fence(other_id + suffix); }), {"lacks the ACL"}));
}

BOOST_AUTO_TEST_SUITE_END()
