#include "millrace/runtime/task/task_input.hpp"

#include "millrace/runtime/task/positions.hpp"

namespace millrace::detail {
namespace {

constexpr std::size_t input_poll_records = 1024;
constexpr std::size_t input_poll_bytes = 256 << 10;

}  // namespace

TaskInput::TaskInput(TopicPartition partition, std::int32_t number, const stored::Position& position,
                     std::unique_ptr<Reader> reader, bool packed, InputProgress progress)
    : partition_(std::move(partition)),
      first_cursor_(position.log()),
      reader_(std::move(reader)),
      packed_(packed),
      progress_(std::move(progress)),
      resume_at_{position.log().offset(), position.log().index(), number},
      origin_(resume_at_) {}

void TaskInput::set_round(const std::shared_ptr<const EndsRound>& round) {
  end_ = progress_.get_stable_end(*round);
  progress_.set_round(round);
}

TaskInput::State TaskInput::find_head() {
  while (!next_in_pack()) {
    if (polled_.empty() && !quiet_) polled_ = reader_->poll(input_poll_records, input_poll_bytes);
    if (polled_.empty()) {
      quiet_ = true;
      const Offset position = reader_->position();
      progress_.on_pause(position);
      return position < end_.value_or(0) ? State::waiting : State::exhausted;
    }
    const LogRecord& message = polled_.front();
    if (end_ && message.offset >= *end_) {
      progress_.on_pause(message.offset);
      progress_.on_unread_message();
      return State::beyond_end;
    }
    polled_ = polled_.subspan(1);
    origin_.offset = message.offset;
    origin_.index = 0;
    if (!packed_) {
      head_ = &message;
      break;
    }
    open_pack(message);
  }
  has_head_ = true;
  return State::ready;
}

void TaskInput::open_pack(const LogRecord& message) {
  pack_ = Pack::read(message.value.value_or(""));
  if (pack_.kind == Pack::Kind::records) {
    pack_records_.emplace(pack_.body);
    pack_next_ = 0;
  } else {
    progress_.on_sender_progress(pack_.sender, pack_.body);
  }
}

bool TaskInput::next_in_pack() {
  while (pack_records_ && pack_records_->next(unpacked_)) {
    origin_.index = pack_next_++;
    head_ = &unpacked_;
    if (origin_.offset != resume_at_.offset || origin_.index >= resume_at_.index) return true;
  }
  pack_records_.reset();
  return false;
}

Origin TaskInput::position() const {
  if (has_head_) return origin_;
  if (pack_records_) return {origin_.offset, pack_next_, origin_.input};
  const Offset next = polled_.empty() ? reader_->position() : polled_.front().offset;
  return next <= resume_at_.offset ? resume_at_ : Origin{next, 0, origin_.input};
}

stored::Position TaskInput::save() const {
  const Origin next = position();
  stored::Position saved;
  *saved.mutable_log() = first_cursor_;
  set_log_position(*saved.mutable_log(), {next.offset, reader_->get_leader_epoch(next.offset)});
  saved.mutable_log()->set_index(next.index);
  progress_.save(saved);
  return saved;
}

}  // namespace millrace::detail
