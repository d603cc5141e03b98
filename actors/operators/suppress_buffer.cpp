#include "millrace/actors/operators/suppress_buffer.hpp"

#include <fmt/core.h>

#include <utility>

#include "millrace/actors/provenance.hpp"

namespace millrace::detail {
namespace {

constexpr SpaceTag suppress_clock_tag = 1;
constexpr SpaceTag queue_tag = 4;
constexpr SpaceTag count_tag = 5;

}  // namespace

struct SuppressBuffer::WaitingSerde {
  static void write(const Waiting& waiting, std::string& out) {
    append_big_endian<std::uint8_t>(out, waiting.is_sent ? 1 : 0);
    append_big_endian(out, waiting.from);
    append_provenance(out, waiting.provenance);
    append_nullable(out, waiting.value);
  }

  static Waiting read(std::string_view bytes) {
    ByteReader reader{bytes};
    return {.is_sent = reader.big_endian<std::uint8_t>() != 0,
            .from = reader.big_endian<Timestamp>(),
            .provenance = read_provenance(reader),
            .value = std::optional<std::string>{reader.nullable()}};
  }
};

SuppressBuffer::SuppressBuffer(OperatorContext& context, const SuppressRules& rules)
    : context_(context),
      rules_(rules),
      rows_(context.store(), main_space, WaitingSerde{}),
      clock_(context, context.store(), suppress_clock_tag, rules.idle_timeout),
      queue_(context.store(), queue_tag, &rows_),
      count_(context.store(), count_tag, 0) {}

void SuppressBuffer::put(std::string_view key, NullableBytes value, Timestamp from, const Stamp& stamp) {
  // Judged by the clock so far: an update that is waiting still may be replaced, whatever it makes due.
  const bool is_overdue = from < due_up_to();
  clock_.observe(stamp);
  Entry& entry = rows_.load(key);
  if (rules_.until_window_closes) {
    if (is_overdue || (entry.value && entry.value->is_sent)) {
      if (value) context_.drop(DropReason::late);
      return;
    }
    if (!value) {
      if (!entry.value) return;
      queue_.cancel(from, key);
      entry.value.reset();
      --count_.value;
      return rows_.changed(entry);
    }
  }
  if (!entry.value) {
    entry.value = Waiting{.from = from, .provenance = {}, .value = {}};
    queue_.set(from, key);
    ++count_.value;
  }
  entry.value->value = value;
  entry.value->provenance.take_from(context_.trace_to_store(*stamp.trace));
  entry.timestamp = stamp.timestamp;
  rows_.changed(entry);
}

SuppressBuffer::Entry& SuppressBuffer::row_of(const Timer& timer) {
  Entry& entry = rows_.load(timer.id);
  if (!entry.value) throw EnvironmentError("the suppress's store has lost an update that was waiting");
  return entry;
}

std::optional<SuppressBuffer::Release> SuppressBuffer::next_release() {
  while (std::optional<Timer> timer = queue_.pop(due_up_to())) {
    Entry& entry = row_of(*timer);
    if (!entry.value->is_sent) return release(entry, std::move(*timer));
    entry.value.reset();
    rows_.changed(entry);
  }
  if (count_.value <= rules_.max_records) return std::nullopt;
  if (!rules_.emits_early_when_full) {
    throw EnvironmentError(
        fmt::format("the buffer holds more than its max_records of {}: raise that, or shorten the wait",
                    rules_.max_records));
  }
  Timer oldest = queue_.pop(end_of_time).value();
  Entry& entry = row_of(oldest);
  return release(entry, std::move(oldest));
}

SuppressBuffer::Release SuppressBuffer::release(Entry& entry, Timer timer) {
  Release released{std::move(timer.id),
                   std::move(entry.value->value),
                   {entry.timestamp, context_.trace_of_stored(entry.value->provenance)}};
  --count_.value;
  entry.value.reset();
  // Sliding windows and sessions take records for 1 ms more, which must not make a second final result.
  if (rules_.until_window_closes && timer.due == due_up_to()) {
    entry.value = Waiting{.is_sent = true, .from = timer.due, .provenance = {}, .value = {}};
    if (timer.due != end_of_time) queue_.set(timer.due + 1, released.key);
  }
  rows_.changed(entry);
  return released;
}

void SuppressBuffer::publish_next_release() const {
  const Timestamp next_due = queue_.next_due();
  context_.hold_watermark(next_due == end_of_time ? end_of_time : shifted(next_due, -rules_.window_size));
  clock_.wake_for(shifted(next_due, rules_.wait));
}

}  // namespace millrace::detail
