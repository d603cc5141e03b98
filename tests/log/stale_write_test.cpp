// With at least once, the brokers must reject state records that arrive after their writer was replaced.
#include "millrace/runtime/log/journal/journal.hpp"
#include "tests/log/fixture.hpp"

namespace millrace::log_test {
namespace {

using namespace std::chrono_literals;

/// Calls `on_changelog_write` between the journal's last lease check and the changelog write. That is where a
/// process pause or a network delay defeats every check in the client.
class DelayingWriter final : public Writer {
 public:
  DelayingWriter(std::unique_ptr<Writer> writer, std::function<void()> on_changelog_write)
      : writer_(std::move(writer)), on_changelog_write_(std::move(on_changelog_write)) {}

  void commit(std::span<Append> appends) override {
    if (appends.front().to.topic.ends_with("-changelog")) on_changelog_write_();
    writer_->commit(appends);
  }

 private:
  std::unique_ptr<Writer> writer_;
  std::function<void()> on_changelog_write_;
};

struct AtLeastOnceFixture : OnKafka {
  AtLeastOnceFixture() { topics = {changelog.name, application + "-millrace-journal"}; }

  static std::unique_ptr<Log> open_log(const std::string& journal_application) {
    return open_kafka_log(
        {.bootstrap_servers = broker(), .transactions = false, .application = journal_application});
  }

  void check_late_write_is_rejected() const {
    commit(*journaled_log->open_writer("id"), partition, {"first"});
    const auto plain_log = open_log("");
    const detail::JournalSettings settings{.application = application, .write_time = 2s, .lease = 1s};
    const auto replace_writer = [&] {
      // Opening it waits for the delayed commit's deadline, and then completes that commit.
      auto successor = detail::open_journaled_writer(*log, plain_log->open_writer("id"), settings, "id");
      commit(*successor, partition, {"new"});
    };
    const auto replaced = detail::open_journaled_writer(
        *log, std::make_unique<DelayingWriter>(plain_log->open_writer("id"), replace_writer), settings, "id");

    BOOST_CHECK_THROW(commit(*replaced, partition, {"old"}), LogError);
    BOOST_TEST(values(partition) == (Strings{"first", "old", "new"}), boost::test_tools::per_element());
  }

  std::string application = unique_name();
  TopicSpec changelog{application + "-millrace-store-changelog", 1, Cleanup::compact};
  TopicPartition partition{changelog.name, 0};
  std::unique_ptr<Log> journaled_log = open_log(application);
};

BOOST_FIXTURE_TEST_SUITE(stale_write, AtLeastOnceFixture)

BOOST_AUTO_TEST_CASE(a_late_write_of_a_replaced_writer_is_rejected) {
  journaled_log->create({&changelog, 1});
  check_late_write_is_rejected();
}

BOOST_AUTO_TEST_CASE(an_existing_changelog_is_protected_and_still_accepts_transactions) {
  log->create({&changelog, 1});
  check_late_write_is_rejected();

  RecordBuffer records;
  records.append({"key", "transactional", std::chrono::system_clock::now().time_since_epoch() / 1ms});
  commit(*log->open_writer(unique_name()), partition, records);
  BOOST_TEST(values(partition).back() == "transactional");
}

BOOST_AUTO_TEST_CASE(a_message_timeout_beyond_the_write_deadline_is_rejected) {
  const auto open_with = [&](const std::string& name, const std::string& value) {
    open_kafka_log({.bootstrap_servers = broker(),
                    .properties = {{name, value}},
                    .transactions = false,
                    .application = application});
  };
  for (const char* name : {"message.timeout.ms", "delivery.timeout.ms", "producer.message.timeout.ms"}) {
    for (const char* value : {"0", "8001"})
      BOOST_CHECK_EXCEPTION(open_with(name, value), SetupError, mentions(name));
  }
  BOOST_CHECK_NO_THROW(open_with("message.timeout.ms", "8000"));
}

BOOST_AUTO_TEST_SUITE_END()

}  // namespace
}  // namespace millrace::log_test
