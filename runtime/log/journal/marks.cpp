#include "millrace/runtime/log/journal/marks.hpp"

#include <thread>
#include <utility>

#include "millrace/runtime/log/rules.hpp"

namespace millrace::detail {
namespace {

using namespace std::chrono_literals;

constexpr char mark_format_version = 1;
constexpr std::string_view claim_suffix = "/claim";
constexpr std::string_view commit_suffix = "/commit";

RecordBuffer mark(const std::string& writer, std::string_view suffix, const std::string& content,
                  Timestamp now) {
  RecordBuffer buffer;
  buffer.append({writer + std::string{suffix}, mark_format_version + content, now});
  return buffer;
}

}  // namespace

Marks::Marks(Log& log, TopicPartition partition, const std::string& id)
    : partition_(std::move(partition)),
      prefix_(id + "/"),
      reader_(log.open_reader(partition_, log.starts({&partition_, 1}).front(), [] {})) {}

RecordBuffer Marks::claim(const std::string& writer, Timestamp now) {
  return mark(writer, claim_suffix, "", now);
}

RecordBuffer Marks::commit(const std::string& writer, const Body& body, Timestamp now) {
  std::string content;
  append_nullable(content, body.author);
  append_varint(content, body.chunks);
  append_big_endian(content, body.from);
  append_big_endian(content, body.end);
  return mark(writer, commit_suffix, content, now);
}

void Marks::add_finish(RecordBuffer& marks, const std::string& writer, Timestamp now) {
  marks.append({writer + std::string{commit_suffix}, std::nullopt, now});
}

void Marks::read_until(Offset end) {
  const auto deadline = std::chrono::steady_clock::now() + 30s;
  while (reader_->position() < end) {
    const auto records = reader_->poll(4096, std::size_t{1} << 20);
    for (const LogRecord& record : records) take(record);
    if (!records.empty()) continue;
    if (std::chrono::steady_clock::now() > deadline)
      throw LogError{"timed out reading " + name_of(partition_)};
    std::this_thread::sleep_for(200us);
  }
}

void Marks::take(const LogRecord& record) {
  const std::string_view key = record.key.value_or("");
  if (!key.starts_with(prefix_)) return;
  const std::string writer{key.substr(0, key.rfind('/'))};
  if (!record.value) return static_cast<void>(unfinished_.erase(writer));
  ByteReader bytes{*record.value};
  check_format_version(partition_.topic, bytes.big_endian<std::uint8_t>(), mark_format_version);
  if (key.ends_with(claim_suffix)) {
    holder_ = writer;
    claim_time_ = record.timestamp;
  } else if (writer == holder_) {
    const Body body{std::string{bytes.nullable().value_or("")}, bytes.varint(), bytes.big_endian<Offset>(),
                    bytes.big_endian<Offset>()};
    if (body.from < 0 || body.from > body.end || std::cmp_greater(body.chunks, body.end - body.from))
      throw FormatError{"a commit mark is damaged in " + name_of(partition_)};
    unfinished_[writer] = {body, record.timestamp};
  }
}

}  // namespace millrace::detail
