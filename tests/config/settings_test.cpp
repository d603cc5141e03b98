#include "millrace/app/config/connection.hpp"
#include "millrace/app/config/options.hpp"
#include "tests/config/fixture.hpp"

namespace millrace::config_test {
namespace {

using namespace std::chrono_literals;
using Map = std::map<std::string, std::string>;

BOOST_FIXTURE_TEST_SUITE(settings, Configured)

BOOST_AUTO_TEST_CASE(flags_override_the_environment_and_that_the_file) {
  set("MILLRACE_RACK", "environment");
  set("MILLRACE_NODE_NAME", "environment");
  set("MILLRACE_THREADS", "3");
  set("MILLRACE_SASL_PASSWORD", "environment");
  const Settings got = parse(
      "rack=file\nnode.name=file\nstate.dir=file\nnum.stream.threads=many\ndrop.state=a, b\nlinger.ms=1\n"
      "bind = a=b, c=d\nsasl.jaas.config=a.PlainLoginModule required username=me password=file;",
      {"--rack", "flag", "--drop-state", "c", "--drop-state", "d", "-X", "linger.ms=2"});
  BOOST_TEST(got.rack == "flag");
  BOOST_TEST(got.node_name == "environment");
  BOOST_TEST(got.state_dir == "file");
  BOOST_TEST(got.threads == 3);
  BOOST_TEST((got.drop_state == Strings{"c", "d"}));
  BOOST_TEST((got.bindings == Map{{"a", "b"}, {"c", "d"}}));
  BOOST_TEST(
      (got.kafka == Map{{"linger.ms", "2"}, {"sasl.password", "environment"}, {"sasl.username", "me"}}));
}

BOOST_AUTO_TEST_CASE(values_have_units) {
  const Settings got = parse("memory=2 GiB\ntimeout=1m30s\ncreate.topics=TRUE\nhttp.token.file=" +
                             write("token", "t0ken\r\n"));
  BOOST_TEST(got.memory == std::size_t{2} << 30);
  BOOST_TEST((got.timeout == 90s));
  BOOST_TEST(got.create_topics);
  BOOST_TEST(got.http.token == "t0ken");
  BOOST_TEST(!parse("create.topics=true", {"--create-topics=false"}).create_topics);
}

BOOST_AUTO_TEST_CASE(a_file_is_read_as_java_reads_it) {
  const Settings got =
      parse("\xEF\xBB\xBF! one\r\n  # two \\\r\n\r\nrack : a\\\r\n   b \r\nnode.name \\u00e9\\:\rstandbys=2");
  BOOST_TEST(got.rack == "ab");
  BOOST_TEST(got.node_name == "é:");
  BOOST_TEST(got.standbys == 2);
}

BOOST_AUTO_TEST_CASE(kafka_streams_names_work_and_the_rest_are_reported_once) {
  const Settings got = parse(
      "application.id=app\nnum.standby.replicas=2\nconsumer.auto.offset.reset=latest\nreplication.factor=3\n"
      "processing.guarantee=exactly_once_v2\nstatestore.cache.max.bytes=0\nproducer.max.request.size=5000\n"
      "commit.interval.ms=1\ncommit.interval.ms=2\nconsumer.max.poll.records=3\ntopic.min.insync.replicas=2\n"
      "ssl.endpoint.identification.algorithm=\nschema.registry.basic.auth.user.info=a:b");
  BOOST_TEST(got.application_id == "app");
  BOOST_TEST(got.standbys == 2);
  BOOST_TEST((got.reset == Reset::latest));
  BOOST_TEST(got.replication_factor == 3);
  BOOST_TEST(got.keep_every_update);
  BOOST_TEST(got.registry.user_info == "a:b");
  BOOST_TEST((got.kafka == Map{{"producer.message.max.bytes", "5000"},
                               {"ssl.endpoint.identification.algorithm", "none"},
                               {"topic.min.insync.replicas", "2"}}));
  BOOST_REQUIRE(lines.size() == 1);
  BOOST_TEST(lines[0].ends_with("no effect: commit.interval.ms, consumer.max.poll.records"), lines[0]);
}

BOOST_AUTO_TEST_CASE(logins_are_translated) {
  const Settings inherited =
      parse(R"(sasl.jaas.config=x.ScramLoginModule required username = 'a b' password="c\\"; d=" ;)"
            "\nbasic.auth.credentials.source=SASL_INHERIT");
  BOOST_TEST(inherited.registry.user_info == "a b:c\"; d=");
  const Settings oauth = parse(
      "admin.sasl.jaas.config=x.OAuthBearerLoginModule required clientId=a extension_b=c extension_d=e;");
  BOOST_TEST((oauth.kafka == Map{{"admin.sasl.oauthbearer.client.id", "a"},
                                 {"admin.sasl.oauthbearer.extensions", "b=c,d=e"},
                                 {"admin.sasl.oauthbearer.method", "oidc"}}));
}

BOOST_AUTO_TEST_CASE(mistakes_are_named_without_secrets) {
  const std::vector<std::tuple<std::string, Strings, std::string>> mistakes{
      {"\nbootstrap.server=s3cret",
       {},
       "own.properties:2: there is no setting 'bootstrap.server'; did you mean 'bootstrap.servers'?"},
      {"sasl.pasword=s3cret", {}, "did you mean 'sasl.password'?"},
      {"producer.linger.sm=s3cret", {}, "did you mean 'producer.linger.ms'?"},
      {"SASL.JAAS.CONFIG=s3cret", {}, "did you mean 'sasl.jaas.config'?"},
      {"s3cret==", {}, "no setting by this name"},
      {"sasl.jaas.config=a.PlainLoginModule required password=\"s3cret", {}, "must be one entry"},
      {"sasl.jaas.config=a.PlainLoginModule required password=s3cret;", {}, "needs a username"},
      {"ssl.truststore.location=" + write("jks", "\xFE\xED\xFE\xED"), {}, "JKS"},
      {"ssl.keystore.location=" + write("junk", "s3cret"), {}, "neither PEM nor PKCS12"},
      {"memory=s3cret", {}, "must be a size"},
      {"timeout=5", {}, "must be a time"},
      {"reset=true", {}, "only as the flag --reset"},
      {"", {"--bootstrap-servers", ""}, "--bootstrap-servers is empty"},
      {"", {"--http-tokn", "s3cret"}, "did you mean --http-token?"},
      {"", {"--http-tokn=s3cret"}, "did you mean --http-token?"},
      {"", {"-X", "s3cret"}, "expects a name"}};
  for (const auto& [properties, flags, words] : mistakes) {
    const std::string message = refusal(properties, flags);
    BOOST_TEST(message.contains(words), message);
    BOOST_TEST(!message.contains("s3cret"), message);
  }
}

BOOST_AUTO_TEST_CASE(only_variables_that_are_nearly_settings_are_mistakes) {
  for (const char* name : {"MILLRACE_SERVICE_HOST", "MILLRACE_PORT", "MILLRACE_KAFKA_PORT", "MILLRACE_BIN",
                           "MILLRACE_HTTP_PORT"})
    set(name, "tcp://somewhere");
  BOOST_TEST(refusal("") == "accepted");
  set("MILLRACE_BOOTSTRAP_SERVER", "x");
  BOOST_TEST(refusal("").ends_with("did you mean MILLRACE_BOOTSTRAP_SERVERS?"));
}

BOOST_AUTO_TEST_CASE(the_command_takes_its_part_of_an_applications_file) {
  set("MILLRACE_CONFIG", write("app.properties", "data.dir=d\nrack=r\nnode.name=n\nhttp.token.file=missing"));
  const Settings got = detail::SettingOptions{Strings{"rack"}}.settings();
  BOOST_TEST(got.data_dir == "d");
  BOOST_TEST(got.rack == "r");
  BOOST_TEST(got.node_name.empty());
}

BOOST_AUTO_TEST_CASE(the_embedded_log_is_not_used_by_mistake) {
  const Settings required = read_settings(write("a", "require.broker=true"), {.data_dir = path / "data"});
  BOOST_CHECK_EXCEPTION(detail::check_connection(required), SetupError,
                        mentions("MILLRACE_BOOTSTRAP_SERVERS"));
  BOOST_CHECK_EXCEPTION(detail::check_connection(parse("sasl.username=me")), SetupError,
                        mentions("sasl.username"));
}

BOOST_AUTO_TEST_SUITE_END()

}  // namespace
}  // namespace millrace::config_test
