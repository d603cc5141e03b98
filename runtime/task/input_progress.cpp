#include "millrace/runtime/task/input_progress.hpp"

#include <utility>

namespace millrace::detail {

InputProgress::InputProgress(PartitionRange own_end, const stored::Position& position,
                             std::optional<Senders> senders)
    : own_end_(std::move(own_end)),
      senders_(std::move(senders)),
      highest_time_(position.has_highest_time() ? position.highest_time() : no_time) {}

void InputProgress::list_ends(Ends& ends, bool watches_transactions) {
  watches_transactions_ = watches_transactions;
  ends.cover(own_end_);
  if (watches_transactions) ends.cover({own_end_.topic, own_end_.first, own_end_.last, EndStep::written});
  if (senders_) senders_->list_inputs(ends);
}

void InputProgress::set_round(std::shared_ptr<const EndsRound> round) {
  latest_round_ = std::move(round);
  if (!pending_round_) pending_round_ = latest_round_;
  reviewed_position_.reset();
  written_end_ = get_written_end(*latest_round_);
  is_drained_ = false;
  if (senders_) senders_->judge(latest_round_->ends);
}

Offset InputProgress::get_stable_end(const EndsRound& round) const {
  return round.ends.from(own_end_.topic, own_end_.step, own_end_.first).front();
}

Offset InputProgress::get_written_end(const EndsRound& round) const {
  if (!watches_transactions_) return get_stable_end(round);
  return round.ends.from(own_end_.topic, EndStep::written, own_end_.first).front();
}

void InputProgress::review_rounds(Offset position) {
  reviewed_position_ = position;
  while (pending_round_ && position >= get_written_end(*pending_round_) &&
         (!senders_ || senders_->have_reached(pending_round_->ends))) {
    completed_round_ = pending_round_;
    pending_round_ = completed_round_ == latest_round_ ? nullptr : latest_round_;
  }
}

void InputProgress::on_sender_progress(std::int32_t sender, std::string_view message) {
  if (senders_) senders_->hear_progress(sender, message, latest_round_->ends);
}

Timestamp InputProgress::get_leading_time() const {
  return senders_ ? std::max(highest_time_, senders_->leading()) : highest_time_;
}

void InputProgress::save(stored::Position& position) const {
  position.set_highest_time(highest_time_);
  if (senders_) senders_->save(position);
}

}  // namespace millrace::detail
