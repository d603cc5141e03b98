// Records, and the rows of stores.
#include <limits>

#include "millrace/actors/operators/both.hpp"
#include "millrace/actors/processor/key_timers.hpp"
#include "millrace/actors/provenance.hpp"
#include "millrace/proto/pack.hpp"
#include "millrace/proto/windowed.hpp"
#include "millrace/runtime/log/embedded/tables.hpp"
#include "millrace/state/backend.hpp"
#include "millrace/state/key_value_space.hpp"
#include "millrace/state/row_format.hpp"
#include "millrace/state/stored_number.hpp"
#include "millrace/state/timeline_space.hpp"
#include "millrace/state/timer_space.hpp"
#include "tests/fuzz/target.hpp"

namespace millrace::fuzz {
namespace {

using namespace detail;
using namespace std::string_literals;

RecordBuffer buffer_of(std::string_view bytes) {
  RecordBuffer buffer;
  RecordCursor cursor{bytes};
  for (RecordView record; cursor.next(record);) buffer.append(record);
  return buffer;
}

std::string some_records() {
  RecordBuffer buffer;
  const std::string headers = encode_headers({{"trace", "7"}, {"none", std::nullopt}});
  buffer.append({"key", "value", 1'700'000'000'000, headers});
  buffer.append({std::nullopt, "", no_time});
  buffer.append({"", std::nullopt, end_of_time});
  return std::string{buffer.bytes()};
}

bool record_buffer(std::string_view input) {
  RecordBuffer copy;
  if (!accepts([&] { copy = buffer_of(input); })) return false;
  RecordCursor first{input};
  RecordCursor second{copy.bytes()};
  for (RecordView one, other; first.next(one);) {
    require(second.next(other) && one.key == other.key && one.value == other.value &&
                one.timestamp == other.timestamp && one.headers == other.headers,
            "a record is read as it was written");
  }
  return true;
}

bool headers(std::string_view input) {
  Headers read;
  if (!accepts([&] { read = decode_headers(input); })) return false;
  require(decode_headers(encode_headers(read)) == read, "headers are read as they were written");
  return true;
}

std::string written(const Pack& pack) {
  std::string bytes;
  pack.write(bytes);
  return bytes;
}

bool pack(std::string_view input) {
  Pack one;
  if (!accepts([&] { one = Pack::read(input); })) return false;
  const std::string bytes = written(one);
  const Pack other = Pack::read(bytes);
  require(one.kind == other.kind && one.sender == other.sender && one.leading == other.leading &&
              one.body == other.body,
          "a pack is read as it was written");
  require(bytes.size() <= Pack::longest_header + one.body.size(), "a pack's header is within its bound");
  return true;
}

template <class S>
bool has_one_form(const S& serde, std::string_view input) {
  std::string bytes;
  if (!accepts([&] { serde.write(serde.read(input), bytes); })) return false;
  require_same(bytes, input, "a key has one form");
  return true;
}

bool windowed_key(std::string_view input) {
  static const TimeWindowedSerde<std::string> windows{std::chrono::hours{1}};
  static const SessionWindowedSerde<std::int32_t> sessions;
  const bool is_session = has_one_form(sessions, input);
  return has_one_form(windows, input) || is_session;
}

bool pair(std::string_view input) {
  static const BothSerde<std::string, std::int64_t> serde{DefaultSerde<std::string>{},
                                                          DefaultSerde<std::int64_t>{}};
  Both<std::string, std::int64_t> one;
  if (!accepts([&] { one = serde.read(input); })) return false;
  std::string bytes;
  serde.write(one, bytes);
  const auto other = serde.read(bytes);
  require(one.first == other.first && one.second == other.second, "a pair is read as it was written");
  return true;
}

bool provenance(std::string_view input) {
  StoredProvenance one;
  ByteReader first{input};
  if (!accepts([&] { one = read_provenance(first); })) return false;
  std::string bytes;
  append_provenance(bytes, one);
  ByteReader second{bytes};
  const StoredProvenance other = read_provenance(second);
  require(one.origin == other.origin && one.headers == other.headers, "an origin is read as it was written");
  return true;
}

bool timeline_key(std::string_view input) {
  std::optional<TimelineRowKey> one;
  if (!accepts([&] { one.emplace(input); })) return false;
  std::string key;
  std::string bytes;
  one->unescape(key);
  timeline_row_key(bytes, "t", key, one->time, one->sub);
  const TimelineRowKey other{bytes};
  std::string again;
  other.unescape(again);
  require(key == again && one->time == other.time && one->sub == other.sub,
          "a row's key is read as it was written");
  return true;
}

/// A store with a space of each kind, restored from a changelog.
struct Spaces {
  static std::shared_ptr<Shard> restored(const RecordBuffer& changelog) {
    static const auto backend = open_memory_backend();
    const std::shared_ptr<Shard> shard = backend->shard("store", 0, "id");
    shard->wipe();
    const RecordBuffer* const changes = &changelog;
    shard->write({&changes, 1}, 1);
    return shard;
  }

  explicit Spaces(const RecordBuffer& changelog)
      : store{restored(changelog), std::make_shared<CacheBudget>(0),
              std::numeric_limits<std::size_t>::max()} {}

  Store store;
  TimelineSpace<std::string> timelines{store, main_space, DefaultSerde<std::string>{}};
  KeyValueSpace<std::int64_t> counts{store, 1, DefaultSerde<std::int64_t>{}};
  TimerSpace timers{store, 2};
  StoredNumber clock{store, 3, 0};
  KeyTimers named_timers{store, 4};
};

std::string some_changelog() {
  Spaces spaces{{}};
  for (const Timestamp time : {5, 20})
    spaces.timelines.insert(spaces.timelines.load("k"), time).value = "row";
  spaces.timelines.expire_before(3);
  auto& count = spaces.counts.load("k");
  count.value = 7;
  spaces.counts.changed(count);
  spaces.timers.set(9, "k", "payload");
  spaces.clock.value = 20;
  spaces.named_timers.set("k", "name", 9);
  return std::string{spaces.store.seal(0).changes.bytes()};
}

bool changelog(std::string_view input) {
  return accepts([&] {
    Spaces spaces{buffer_of(input)};
    spaces.store.answer({});
    spaces.store.answer({.reverse = true, .as_of = 10});
    spaces.counts.scan({}, [](std::string_view, std::int64_t, Timestamp) { return true; });
    spaces.counts.load("k");
    spaces.timelines.insert(spaces.timelines.load("k"), 30).value = "row";
    spaces.timelines.expire_before(10);
    for (Timestamp last = start_of_time; const auto timer = spaces.timers.pop(end_of_time);) {
      require(timer->due >= last, "timers come in order");
      last = timer->due;
    }
    while (spaces.named_timers.pop(end_of_time)) {
    }
    spaces.store.seal(0);
  });
}

void follow(BatchCursor cursor) {
  Offset last = -1;
  for (LogRecord record; cursor.next(record); last = record.offset)
    require(record.offset > last, "offsets rise");
}

bool embedded_batch(std::string_view input) {
  const std::string gaps{take_part(input)};
  return accepts(
      [&] { follow(BatchCursor{{.first = 5, .end = 99, .gaps = gaps, .records = std::string{input}}}); });
}

}  // namespace

Targets record_targets() {
  const std::string half_of_all = std::string(9, '\x80') + '\1';
  std::string row_key;
  timeline_row_key(row_key, "t", "a\0b"s, 60'000, -1);
  return {
      {"record_buffer", record_buffer, {some_records()}},
      {"headers", headers, {encode_headers({{"trace", "7"}, {"", ""}, {"none", std::nullopt}})}},
      {"pack", pack, {written({.sender = 300, .leading = 2, .body = some_records()})}},
      {"windowed_key", windowed_key, {"key\0\0\0\0\0\0\xea\x60"s, std::string(20, '\x7f')}},
      {"pair", pair, {"\4key\1\0\0\0\0\0\0\0\7"s, "\0\0"s}},
      {"provenance", provenance, {"\x08\1\2\1h\3xyz"}, {half_of_all + "\0\x80\x80\x80\x80\x08\0\0"s}},
      {"timeline_key", timeline_key, {row_key}},
      {"changelog", changelog, {some_changelog()}},
      {"embedded_batch",
       embedded_batch,
       {"\0\3\1"s + divider + some_records()},
       {half_of_all + divider + some_records()}},
  };
}

}  // namespace millrace::fuzz
