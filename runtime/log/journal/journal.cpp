#include "millrace/runtime/log/journal/journal.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <list>
#include <random>
#include <set>
#include <thread>

#include "millrace/proto/boot_clock.hpp"
#include "millrace/proto/record_limits.hpp"
#include "millrace/proto/system_time.hpp"
#include "millrace/runtime/log/journal/marks.hpp"
#include "millrace/runtime/log/read_to_end.hpp"
#include "millrace/runtime/log/rules.hpp"

namespace millrace::detail {
namespace {

using namespace std::chrono_literals;
using Clock = std::chrono::steady_clock;

std::size_t chunk_size(Log& log, const TopicPartition& bodies) {
  constexpr std::size_t largest = std::size_t{512} << 10;
  const auto topic = log.find_topic(bodies.topic);
  if (!topic) throw_missing(bodies);
  return std::clamp<std::size_t>(topic->max_record_bytes / 2, 1, largest);
}

std::string chunk_key(const Body& body, std::uint64_t number) {
  return fmt::format("{}/{}", body.author, number);
}

std::string writer_name(const std::string& id) {
  std::random_device random;
  return fmt::format("{}/{:08x}{:08x}", id, random(), random());
}

RecordBuffer copy_with_timestamp(const RecordBuffer& records, Timestamp timestamp) {
  RecordBuffer copy;
  copy.reserve(records.bytes().size());
  RecordCursor cursor{records.bytes()};
  for (RecordView record; cursor.next(record);) {
    record.timestamp = timestamp;
    copy.append(record);
  }
  return copy;
}

class JournaledWriter final : public Writer {
 public:
  JournaledWriter(Log& log, std::unique_ptr<Writer> plain, JournalSettings settings, const std::string& id)
      : log_(log),
        plain_(std::move(plain)),
        settings_(std::move(settings)),
        id_(id),
        name_(writer_name(id)),
        marks_at_{settings_.topic().name, 0},
        bodies_at_{marks_at_.topic, 1},
        chunk_bytes_(chunk_size(log, bodies_at_)),
        marks_(log, marks_at_, id),
        bodies_end_(log.ends({&bodies_at_, 1}, End::written).front()) {
    put_mark(Marks::claim(name_, system_time()));
    await_predecessor();
    if (!marks_.unfinished().empty()) redo(Body{marks_.unfinished().begin()->second.body});
  }

  void commit(std::span<Append> appends) override try {
    if (!plain_) throw_spent(id_);
    std::vector<Append> output;
    std::vector<Append> state;
    for (const Append& append : appends) (is_state(append) ? state : output).push_back(append);
    // A node that wakes from a long pause must not repeat old output.
    if (state.empty() || (!output.empty() && !has_lease())) put_mark(finish_marks());
    if (state.empty()) return plain_->commit(output);

    Body body{.author = name_, .from = bodies_end_};
    const RecordBuffer chunks = chunks_of(state, body);
    output.push_back({bodies_at_, &chunks, true});
    plain_->commit(output);
    bodies_end_ = body.end = output.back().end;
    apply(body, state);
    for (auto written = state.begin(); Append& append : appends) {
      if (is_state(append)) append.end = written++->end;
    }
  } catch (...) {
    plain_.reset();
    throw;
  }

 private:
  // All these topics are compacted, so writing their last records again changes nothing.
  [[nodiscard]] bool is_state(const Append& append) const {
    const std::string& topic = append.to.topic;
    return append.wants_end ||
           (topic.starts_with(own_topic(settings_.application, "")) && !is_repartition_topic(topic));
  }

  [[nodiscard]] bool has_lease() const { return get_time_since_boot() - confirmed_ < settings_.lease; }

  /// Throws FencedError if a later claim came before it.
  void put_mark(const RecordBuffer& mark) {
    const auto begun = get_time_since_boot();
    Append append{marks_at_, &mark, true};
    plain_->commit({&append, 1});
    check_holder(append.end);
    confirmed_ = begun;
  }

  void check_holder(Offset end) {
    marks_.read_until(end);
    if (marks_.holder() != name_) throw_fenced(id_);
  }

  /// The predecessors' come first, so that this writer's mark outlasts theirs.
  [[nodiscard]] RecordBuffer finish_marks() const {
    RecordBuffer finish;
    for (const auto& [writer, commit] : marks_.unfinished()) {
      if (writer != name_) Marks::add_finish(finish, writer, system_time());
    }
    Marks::add_finish(finish, name_, system_time());
    return finish;
  }

  RecordBuffer chunks_of(std::span<const Append> state, Body& body) const {
    std::string bytes;
    for (const Append& append : state) {
      append_nullable(bytes, append.to.topic);
      append_big_endian(bytes, append.to.partition);
      append_nullable(bytes, append.records->bytes());
    }
    RecordBuffer chunks;
    for (std::size_t at = 0; at < bytes.size(); at += chunk_bytes_)
      chunks.append(
          {chunk_key(body, body.chunks++), std::string_view{bytes}.substr(at, chunk_bytes_), system_time()});
    return chunks;
  }

  void apply(const Body& body, std::span<Append> state) {
    for (const Append& append : state) {
      const std::string& topic = append.to.topic;
      if (settings_.is_state_topic(topic) && age_limited_topics_.insert(topic).second)
        settings_.enforce_record_age(topic);
    }
    constexpr int most_tries = 5;
    for (int tries = 0; tries == 0 || !has_lease(); ++tries) {
      if (tries == most_tries) throw LogError{log_.description() + " answers too slowly to commit safely"};
      put_mark(Marks::commit(name_, body, system_time()));
    }
    write_before_deadline(state);

    const RecordBuffer finish = finish_marks();
    RecordBuffer deletes;
    for (std::uint64_t i = 0; i < body.chunks; ++i)
      deletes.append({chunk_key(body, i), std::nullopt, system_time()});
    std::array tidying{Append{marks_at_, &finish}, Append{bodies_at_, &deletes}};
    plain_->commit(tidying);
  }

  // The deadline is `write_time` after the commit mark, on the brokers' clock. A successor writes only
  // `lease` later, so no pause or network delay can put these records after the successor's.
  void write_before_deadline(std::span<Append> state) {
    const auto mark = marks_.unfinished().find(name_);
    if (mark == marks_.unfinished().end()) throw_fenced(id_);
    const Timestamp timestamp = mark->second.time + (settings_.write_time - max_state_record_age).count();
    std::list<RecordBuffer> backdated;
    for (Append& append : state) {
      if (!settings_.is_state_topic(append.to.topic)) continue;
      append.records = &backdated.emplace_back(copy_with_timestamp(*append.records, timestamp));
      append.is_bare = false;
    }
    try {
      plain_->commit(state);
    } catch (const SetupError& error) {
      if (get_time_since_boot() - confirmed_ < settings_.write_time) throw;
      throw LogError{fmt::format("the commit missed its deadline of {} ms: {}", settings_.write_time.count(),
                                 error.what())};
    }
  }

  // It may be alive, and still writing that commit's records.
  void await_predecessor() {
    const std::chrono::milliseconds longest = std::max(settings_.lease + settings_.write_time, 0ms);
    std::chrono::milliseconds wait{0};
    const Timestamp claimed = marks_.claim_time();
    for (const auto& [writer, commit] : marks_.unfinished()) {
      const Timestamp marked = std::clamp(commit.time, shifted(claimed, -longest.count()), claimed);
      wait = std::max(wait, longest - std::chrono::milliseconds{claimed - marked});
    }
    const auto deadline = Clock::now() + wait;
    while (!marks_.unfinished().empty() && Clock::now() < deadline) {
      std::this_thread::sleep_for(20ms);
      check_holder(log_.ends({&marks_at_, 1}, End::written).front());
    }
  }

  /// Empty if chunks are deleted, which shows that the commit was finished.
  std::string read_body(const Body& body) {
    std::map<std::string, std::optional<std::string>> chunks;
    read_to_end(log_, bodies_at_, body.from, [&](const LogRecord& record) {
      if (!record.key.value_or("").starts_with(body.author)) return;
      // Anything of the author's after the body came after that commit, too.
      const bool counts = record.value && record.offset < body.end;
      chunks[std::string{*record.key}] = counts ? std::optional<std::string>{*record.value} : std::nullopt;
    });
    std::string bytes;
    for (std::uint64_t i = 0; i < body.chunks; ++i) {
      const auto& chunk = chunks[chunk_key(body, i)];
      if (!chunk) return {};
      bytes += *chunk;
    }
    return bytes;
  }

  void redo(const Body& body) {
    if (body.end > bodies_end_ && body.end > log_.ends({&bodies_at_, 1}, End::written).front())
      throw FormatError{"a commit mark points past the end of " + name_of(bodies_at_)};
    const std::string bytes = read_body(body);
    std::map<std::string, bool> exists;
    std::list<RecordBuffer> buffers;
    std::vector<Append> state;
    for (ByteReader reader{bytes}; !reader.rest().empty();) {
      const TopicPartition to{std::string{reader.nullable().value_or("")}, reader.big_endian<std::int32_t>()};
      RecordBuffer& records = buffers.emplace_back();
      RecordCursor cursor{reader.nullable().value_or("")};
      for (RecordView record; cursor.next(record);) records.append(record);
      const auto [topic, is_new] = exists.try_emplace(to.topic);
      if (is_new) topic->second = log_.find_topic(to.topic).has_value();
      if (topic->second) state.push_back({to, &records});
    }
    apply(body, state);
  }

  Log& log_;
  std::unique_ptr<Writer> plain_;  // null once spent
  JournalSettings settings_;
  std::string id_;
  std::string name_;
  TopicPartition marks_at_;
  TopicPartition bodies_at_;
  std::size_t chunk_bytes_;
  Marks marks_;
  Offset bodies_end_;
  /// The time since boot at which the last valid mark was sent.
  std::chrono::nanoseconds confirmed_{0};
  std::set<std::string> age_limited_topics_;
};

}  // namespace

bool JournalSettings::is_state_topic(std::string_view name) const {
  const std::string prefix = own_topic(application, "");
  if (!name.starts_with(prefix)) return false;
  name.remove_prefix(prefix.size());
  return name == "positions" || name == "control" || name.ends_with("-changelog");
}

std::unique_ptr<Writer> open_journaled_writer(Log& log, std::unique_ptr<Writer> plain,
                                              JournalSettings settings, const std::string& id) {
  return std::make_unique<JournaledWriter>(log, std::move(plain), std::move(settings), id);
}

}  // namespace millrace::detail
