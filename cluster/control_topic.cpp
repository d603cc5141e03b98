#include "millrace/cluster/control_topic.hpp"

#include <fmt/format.h>

#include "millrace/cluster/timing.hpp"
#include "millrace/proto/record_limits.hpp"

namespace millrace::detail {
namespace {

constexpr char format_version = 1;
constexpr std::int32_t partitions = 3;

}  // namespace

ControlTopic::ControlTopic(const std::string& application)
    : decisions{own_topic(application, "control"), 0},
      reports{decisions.topic, 1},
      commands{decisions.topic, 2},
      coordinator_id(application + "-coordinator") {}

void ControlTopic::ensure(Log& log) const {
  const auto found = log.find_topic(decisions.topic);
  if (!found) {
    const TopicSpec spec{decisions.topic, partitions, Cleanup::compact, true};
    return log.create({&spec, 1});
  }
  if (found->partitions != partitions || found->cleanup != Cleanup::compact) {
    throw SetupError{fmt::format(
        "the topic '{}' should be this application's control topic, compacted and with {} partitions, but it "
        "is not. Choose another application id",
        decisions.topic, partitions)};
  }
}

RecordBuffer encode(std::span<const ControlRecord> records, Timestamp now) {
  RecordBuffer buffer;
  for (const auto& [key, entry] : records) {
    const std::string value = entry ? format_version + entry->SerializeAsString() : std::string{};
    buffer.append({key, entry ? NullableBytes{value} : std::nullopt, now});
  }
  return buffer;
}

ControlRecord decode(const RecordView& record) {
  ControlRecord decoded{std::string{record.key.value_or("")}};
  if (!record.value) return decoded;
  ByteReader bytes{*record.value};
  check_format_version("the control topic", bytes.big_endian<std::uint8_t>(), format_version);
  if (!decoded.entry.emplace().ParseFromArray(bytes.rest().data(), static_cast<int>(bytes.rest().size())))
    throw FormatError{"the control topic holds a record that Millrace did not write"};
  return decoded;
}

void ControlTail::open() {
  const Offset end = log_.ends({&partition_, 1}, End::stable).front();
  const Offset from = from_ == From::end ? end : log_.starts({&partition_, 1}).front();
  reader_ = log_.open_reader(partition_, from, [me = self(this)] { me.send(&ControlTail::read); });
  first_end_ = end;
}

void ControlTail::read() {
  constexpr std::size_t poll_records = 4096;
  constexpr std::size_t poll_bytes = std::size_t{1} << 20;
  if (broken_) return;
  try {
    if (!reader_) open();
    for (bool more = true; more;) {
      const auto records = reader_->poll(poll_records, poll_bytes);
      for (const LogRecord& record : records) unsent_.push_back(decode(record));
      more = !records.empty();
    }
    if (first_end_ ? reader_->position() < *first_end_ : unsent_.empty()) return;
    first_end_.reset();
    events_.read(std::exchange(unsent_, {}));
  } catch (...) {
    Mishap mishap = Mishap::current();
    broken_ = !mishap.transient;
    events_.failed(std::move(mishap));
    self(this).send_after(timing::heartbeat, &ControlTail::read);
  }
}

}  // namespace millrace::detail
