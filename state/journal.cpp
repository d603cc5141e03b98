#include "millrace/state/journal.hpp"

#include <utility>

namespace millrace::detail {

void Journal::begin() {
  if (marks_.empty()) recording_ = true;
  marks_.push_back({changes_.size(), put_off_.size()});
  for (const std::int64_t* number : numbers_) saved_numbers_.push_back(*number);
}

void Journal::check() const {
  for (std::size_t i = marks_.back().changes; i < changes_.size(); ++i) changes_[i]->check();
}

void Journal::undo() {
  recording_ = false;
  for (; changes_.size() > marks_.back().changes; changes_.pop_back()) changes_.back()->undo();
  put_off_.resize(marks_.back().put_off);
  for (std::size_t i = saved_numbers_.size() - numbers_.size(); std::int64_t* number : numbers_)
    *number = saved_numbers_[i++];
  recording_ = true;
}

void Journal::end() {
  marks_.pop_back();
  saved_numbers_.resize(saved_numbers_.size() - numbers_.size());
  if (!marks_.empty()) return;
  recording_ = false;
  held_bytes_ = 0;
  if (!changes_.empty()) arena_.release();
  changes_.clear();
  if (!put_off_.empty()) do_put_off();
}

void Journal::forgo(std::string_view why) {
  if (!std::exchange(recording_, false)) return;
  why_forgone_ = why;
  do_put_off();
}

void Journal::do_put_off() {
  for (const auto& action : std::exchange(put_off_, {})) action();
}

NullableBytes Journal::keep(NullableBytes bytes) {
  if (!bytes) return std::nullopt;
  auto* const copy = static_cast<char*>(arena_.allocate(bytes->size(), 1));
  return std::string_view{copy, bytes->copy(copy, bytes->size())};
}

void Journal::hold(std::size_t bytes) {
  constexpr std::size_t most = 16 << 20;
  held_bytes_ += bytes;
  if (held_bytes_ > most) forgo("it gave over 16 MiB of results, of which some have been sent on");
}

}  // namespace millrace::detail
