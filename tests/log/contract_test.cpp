#include <algorithm>
#include <array>

#include "millrace/proto/record_limits.hpp"
#include "tests/log/fixture.hpp"

namespace millrace::log_test {
namespace {

// Runs the body that follows on each of the three logs.
#define CONTRACT(name)                                                     \
  struct name##_contract {                                                 \
    static void run(LogFixture& f);                                        \
  };                                                                       \
  BOOST_AUTO_TEST_SUITE(memory)                                            \
  BOOST_FIXTURE_TEST_CASE(name, InMemory) { name##_contract::run(*this); } \
  BOOST_AUTO_TEST_SUITE_END()                                              \
  BOOST_AUTO_TEST_SUITE(file)                                              \
  BOOST_FIXTURE_TEST_CASE(name, InFile) { name##_contract::run(*this); }   \
  BOOST_AUTO_TEST_SUITE_END()                                              \
  BOOST_AUTO_TEST_SUITE(kafka)                                             \
  BOOST_FIXTURE_TEST_CASE(name, OnKafka) { name##_contract::run(*this); }  \
  BOOST_AUTO_TEST_SUITE_END()                                              \
  void name##_contract::run(LogFixture& f)

CONTRACT(keeps_order_within_poll_limits) {
  const auto topic = f.make_topic();
  Strings values;
  for (int i = 0; i < 30'000; ++i) values.push_back(std::to_string(i) + std::string(40, '.'));
  const Offset end = commit(*f.log->open_writer(unique_name()), topic, buffer_of(values));

  Follower by_count{*f.log, topic, 0};
  BOOST_CHECK(by_count.read_until(end, 700) == values);
  BOOST_TEST(by_count.largest_poll == 700U);
  Follower by_bytes{*f.log, topic, 29'000};
  BOOST_CHECK(by_bytes.read_until(end, 700, 100) == Strings(values.begin() + 29'000, values.end()));
  BOOST_TEST(by_bytes.largest_poll == 3U);
}

CONTRACT(tells_null_from_empty) {
  const auto topic = f.make_topic();
  const std::vector<TextRecord> written{
      {std::nullopt, "", 5, {}},
      {"", std::nullopt, 1, {{"a", std::nullopt}, {"a", ""}, {"", "x"}}},
      {"k", std::string{"\0v", 2}, 1'700'000'000'000, {{"b", std::string(500, 'h')}}},
      {std::nullopt, std::nullopt, no_time, {}}};
  RecordBuffer buffer;
  for (const auto& record : written)
    buffer.append({record.key, record.value, record.timestamp, encode_headers(record.headers)});
  commit(*f.log->open_writer(unique_name()), topic, buffer);

  std::vector<TextRecord> read;
  using Text = std::optional<std::string>;
  read_to_end(*f.log, topic, 0, [&](const LogRecord& record) {
    read.push_back({Text{record.key}, Text{record.value}, record.timestamp, decode_headers(record.headers)});
  });
  BOOST_CHECK(read == written);
}

// More than librdkafka queues at once.
CONTRACT(keeps_bare_records_in_order) {
  const auto topic = f.make_topic();
  Strings values;
  for (int i = 0; i < 250'001; ++i) values.push_back(std::to_string(i));
  const RecordBuffer buffer = buffer_of(values);
  Append append{.to = topic, .records = &buffer, .wants_end = true, .is_bare = true};
  f.log->open_writer(unique_name())->commit({&append, 1});
  Follower follower{*f.log, topic, 0};
  BOOST_CHECK(follower.read_until(append.end, 1000) == values);
}

CONTRACT(a_record_over_the_limit_fails_its_whole_commit) {
  const auto first = f.make_topic(Cleanup::trim, 2);
  const TopicPartition second{first.topic, 1};
  const std::size_t limit = detail::with_letter_room(f.describe(first.topic)->max_record_bytes);
  BOOST_TEST(limit >= 1'000'000U);
  const auto writer = f.log->open_writer(first.topic);
  commit(*writer, second, {"small", std::string(limit - 3, 'x'), "small"});

  const RecordBuffer fine = buffer_of({"lost"});
  const RecordBuffer large = buffer_of({std::string(limit - 2, 'x')});
  std::array appends{Append{first, &fine}, Append{second, &large}};
  BOOST_CHECK_EXCEPTION(writer->commit(appends), SetupError, mentions("too large"));
  BOOST_CHECK_THROW(commit(*writer, first, {"spent"}), LogError);
  f.log->fence(first.topic);
  BOOST_TEST(f.values(first).empty());
  BOOST_TEST(f.values(second).size() == 3U);
}

CONTRACT(a_fenced_writer_commits_nothing) {
  const auto topic = f.make_topic();
  const auto first = f.log->open_writer(topic.topic);
  commit(*first, topic, {"a"});
  const auto second = f.log->open_writer(topic.topic);
  BOOST_CHECK_THROW(commit(*first, topic, {"zombie"}), FencedError);
  commit(*second, topic, {"b"});
  f.log->fence(topic.topic);
  BOOST_CHECK_THROW(commit(*second, topic, {"zombie"}), FencedError);
  BOOST_CHECK(f.values(topic) == (Strings{"a", "b"}));
}

CONTRACT(each_reader_is_woken_and_reaches_the_stable_end) {
  const auto topic = f.make_topic();
  const auto writer = f.log->open_writer(unique_name());
  Follower one{*f.log, topic, 0};
  Follower other{*f.log, topic, 0};
  for (const std::string value : {"a", "b", "c", "d", "e"}) {
    for (Follower* follower : {&one, &other}) {
      BOOST_TEST(follower->reader->poll(10, 1000).empty());
      while (follower->woken.lower()) BOOST_TEST(follower->reader->poll(10, 1000).empty());
    }
    const Offset written = commit(*writer, topic, {value});
    const Offset stable = f.end(topic);
    BOOST_TEST(stable >= written);
    for (Follower* follower : {&one, &other}) {
      follower->wait();
      BOOST_CHECK(follower->read_until(stable) == Strings{value});
      BOOST_TEST(follower->reader->position() == stable);
    }
  }
}

CONTRACT(the_reported_end_divides_transactions) {
  const auto topic = f.make_topic();
  const auto writer = f.log->open_writer(unique_name());
  const RecordBuffer records = buffer_of({"a", "b"});
  std::array appends{Append{topic, &records, true}, Append{topic, &records}};
  writer->commit(appends);
  const Offset after_nothing = commit(*writer, topic, RecordBuffer{});
  const Offset end = commit(*writer, topic, {"c"});
  for (const Offset from : {appends[0].end, after_nothing}) {
    BOOST_CHECK(Follower(*f.log, topic, from).read_until(end) == Strings{"c"});
  }
}

CONTRACT(reading_what_was_trimmed_names_the_gap) {
  const auto topic = f.make_topic();
  const Offset end = commit(*f.log->open_writer(unique_name()), topic, {"a", "b", "c", "d"});
  f.trim(topic, 3);
  BOOST_TEST(f.start(topic) == 3);
  BOOST_CHECK(f.values(topic) == Strings{"d"});
  BOOST_CHECK_EXCEPTION(Follower(*f.log, topic, 1).read_until(end), SetupError, mentions("offsets 1 to 2"));
  BOOST_CHECK_EXCEPTION(Follower(*f.log, topic, 50).read_until(51), SetupError, mentions("lost offset 50"));
  f.trim(topic, f.end(topic));
  BOOST_TEST(f.values(topic).empty());
}

CONTRACT(a_topic_made_again_has_a_new_id) {
  const auto topic = f.make_topic(Cleanup::compact, 3);
  const TopicInfo before = f.describe(topic.topic).value();
  commit(*f.log->open_writer(unique_name()), topic, {"old"});
  BOOST_CHECK(f.values(topic) == Strings{"old"});
  const TopicSpec again{topic.topic, 1, Cleanup::retain};
  f.log->create({&again, 1});
  BOOST_TEST(f.describe(topic.topic)->id == before.id);
  BOOST_TEST(f.describe(topic.topic)->partitions == 3);
  BOOST_CHECK(before.cleanup == Cleanup::compact);
  BOOST_TEST(std::ranges::count(f.log->topic_names(), topic.topic) == 1);

  f.log->remove({&topic.topic, 1});
  BOOST_CHECK(!f.describe(topic.topic));
  f.log->create({&again, 1});
  BOOST_TEST(f.describe(topic.topic)->id != before.id);
  BOOST_CHECK(f.describe(topic.topic)->cleanup == Cleanup::retain);
  BOOST_TEST(f.end(topic) == 0);
  commit(*f.log->open_writer(unique_name()), topic, {"new"});
  BOOST_CHECK(f.values(topic) == Strings{"new"});
}

CONTRACT(missing_topics_are_named_and_never_made) {
  const TopicPartition missing{unique_name(), 0};
  BOOST_CHECK_EXCEPTION(f.end(missing), SetupError, mentions(missing.topic));
  BOOST_CHECK_EXCEPTION(commit(*f.log->open_writer(unique_name()), missing, {"a"}), SetupError,
                        mentions(missing.topic));
  BOOST_CHECK_EXCEPTION(Follower(*f.log, missing, 0).read_until(1), SetupError, mentions(missing.topic));
  BOOST_CHECK(!f.describe(missing.topic));
  BOOST_CHECK_EXCEPTION(f.start({f.make_topic().topic, 1}), SetupError, mentions("partition 1"));
  const TopicSpec illegal{"no spaces"};
  BOOST_CHECK_EXCEPTION(f.log->create({&illegal, 1}), SetupError, mentions("no spaces"));
}

CONTRACT(a_reader_learns_that_its_topic_was_deleted) {
  const auto topic = f.make_topic();
  Follower follower{*f.log, topic, 0};
  follower.read_until(commit(*f.log->open_writer(unique_name()), topic, {"a"}));
  f.log->remove({&topic.topic, 1});
  BOOST_CHECK_EXCEPTION(follower.read_until(100), SetupError, mentions(topic.topic));
}

CONTRACT(finds_the_first_record_at_a_time) {
  const auto topic = f.make_topic();
  RecordBuffer records;
  for (const Timestamp time : {1000, 3000, 2000, 4000}) records.append({.value = "v", .timestamp = time});
  commit(*f.log->open_writer(unique_name()), topic, records);
  const Offset end = f.end(topic);
  const auto at = [&](Timestamp time) { return f.log->offsets_at({&topic, 1}, time).at(0); };
  BOOST_TEST(at(0) == 0);
  BOOST_TEST(at(2000) == 1);
  BOOST_TEST(at(4000) == 3);
  BOOST_TEST(at(4001) >= 4);
  BOOST_TEST(at(4001) <= end);
  f.trim(topic, 2);
  BOOST_TEST(at(0) == 2);
}

CONTRACT(a_group_has_the_offsets_that_were_published) {
  const PartitionOffset published{{f.make_topic(Cleanup::trim, 2).topic, 1}, 7};
  const std::string group = unique_name();
  BOOST_TEST(f.log->find_group(group).offsets.empty());
  f.log->publish_offsets(group, {&published, 1});
  const ConsumerGroup found = f.log->find_group(group);
  BOOST_TEST(!found.has_members);
  BOOST_TEST(!f.log->has_members(group));
  BOOST_REQUIRE(found.offsets.size() == 1);
  BOOST_TEST((found.offsets[0].partition == published.partition));
  BOOST_TEST(found.offsets[0].offset == 7);
}

CONTRACT(an_offset_that_cannot_be_published_throws) {
  const PartitionOffset known{f.make_topic(), 0};
  const PartitionOffset unknown{{known.partition.topic, 7}, 0};
  f.log->publish_offsets(known.partition.topic, {&known, 1});
  BOOST_CHECK_THROW(f.log->publish_offsets(known.partition.topic, {&unknown, 1}), LogError);
}

}  // namespace
}  // namespace millrace::log_test
