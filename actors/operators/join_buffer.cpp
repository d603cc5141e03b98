#include "millrace/actors/operators/join_buffer.hpp"

#include <algorithm>

#include "millrace/actors/provenance.hpp"
#include "millrace/proto/errors.hpp"

namespace millrace::detail {
namespace {

constexpr SpaceTag waiting_tag = 2;
constexpr SpaceTag join_clock_tag = 3;
constexpr SpaceTag left_clock_tag = 6;
constexpr SpaceTag right_clock_tag = 9;

}  // namespace

JoinBuffer::JoinBuffer(OperatorContext& context, const JoinSpans& spans)
    : context_(context),
      spans_(spans),
      // With no retention at all, not even equal timestamps would join.
      retention_(std::max<std::int64_t>(
          1, shifted(shifted(spans.reach[left_side], spans.reach[right_side]), spans.grace))),
      waiting_(context.store(), waiting_tag),
      clock_(context, context.store(), join_clock_tag, spans.idle_timeout),
      side_clocks_{StreamClock{context, context.store(), left_clock_tag},
                   StreamClock{context, context.store(), right_clock_tag}} {}

void JoinBuffer::end_tick() {
  for (StreamClock& clock : side_clocks_) clock.end_tick();
  clock_.end_tick();
}

void JoinBuffer::publish_next_closing() const {
  const Timestamp next_due = waiting_.next_due();
  context_.hold_watermark(next_due == end_of_time ? end_of_time
                                                  : shifted(next_due, -std::ranges::max(spans_.reach)));
  clock_.wake_for(shifted(shifted(next_due, spans_.grace), 1));
}

// Each side's records age by that side's own clock, unless the idle timeout has moved time on for both.
Timestamp JoinBuffer::horizon(std::size_t side) const {
  const bool idled = spans_.idle_timeout != 0 &&
                     now() > std::max(side_clocks_[left_side].now(), side_clocks_[right_side].now());
  return shifted(idled ? now() : side_clocks_[side].now(), -retention_);
}

const std::string& JoinBuffer::timer_id(std::size_t side, const RowLink& row) {
  id_.assign(1, static_cast<char>(side));
  append_big_endian(id_, row.time);
  append_varint(id_, static_cast<std::uint64_t>(row.sub));
  return id_.append(row.key());
}

void JoinBuffer::wait(std::size_t side, RowLink& row, const Trace& trace) {
  row.timestamp = end_of(side, row.time);
  payload_.clear();
  append_provenance(payload_, context_.trace_to_store(trace));
  waiting_.set(row.timestamp, timer_id(side, row), payload_);
}

// The row's timestamp only saves looking for a timer that is not there, so clearing it need not be logged.
void JoinBuffer::stop_waiting(std::size_t side, RowLink& row) {
  if (row.timestamp != no_time) waiting_.cancel(std::exchange(row.timestamp, no_time), timer_id(side, row));
}

std::optional<JoinBuffer::Unmatched> JoinBuffer::pop_closed() {
  const std::optional<Timer> timer = waiting_.pop(shifted(closed_before(), -1));
  if (!timer) return std::nullopt;
  ByteReader id{timer->id};
  ByteReader payload{timer->payload};
  const auto side = id.big_endian<std::uint8_t>();
  if (side > right_side) throw EnvironmentError{"a join's store holds a record of neither side"};
  return Unmatched{.side = side,
                   .time = id.big_endian<Timestamp>(),
                   .sub = static_cast<std::int64_t>(id.varint()),
                   .key = std::string{id.rest()},
                   .provenance = read_provenance(payload)};
}

}  // namespace millrace::detail
