// The part of Feed that makes a dead letter on an operator's order.
#include <tuple>

#include "millrace/actors/record_guard.hpp"
#include "millrace/runtime/task/feed.hpp"
#include "millrace/runtime/task/replay_hazards.hpp"

namespace millrace::detail {

void Feed::divert_suspect(const LetterOrder& order, const DestinationFinder& find_destination) {
  if (!suspect_) return;
  TaskInput& input = inputs_.at(static_cast<std::size_t>(suspect_->input)).records;
  RecordView letter = input.head();
  const Layout& layout = *environment_.layout;
  const std::string& source_topic = input.partition().topic;
  const std::string headers = letter_headers(
      {order.operator_name, order.cause, nullptr, source_topic, partition_, suspect_->offset, letter},
      suspect_->index, layout.application, find_replay_hazards(layout, source_topic, {}));
  letter.headers = headers;

  Outbox outbox{find_destination};
  Outbox::Topic& topic = outbox.letter_topic(order.topic);
  letter.timestamp = topic.acceptable(letter.timestamp);
  topic.append(topic.partition_of(letter.key, 0, partition_), letter);
  outbox.move_to(letters_);
  input.pop();
}

bool Feed::is_past_suspect() const {
  if (!suspect_) return true;
  const Origin next = inputs_.at(static_cast<std::size_t>(suspect_->input)).records.position();
  return std::tie(suspect_->offset, suspect_->index) < std::tie(next.offset, next.index);
}

}  // namespace millrace::detail
