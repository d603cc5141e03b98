#include "millrace/actors/processor/punctuators.hpp"

#include <fmt/core.h>

#include <algorithm>

namespace millrace::detail {

void Punctuator::skip_past(Timestamp now) {
  // Unsigned, since the distance from a negative anchor may not fit.
  const std::uint64_t overdue = static_cast<std::uint64_t>(now) - static_cast<std::uint64_t>(due);
  due = shifted(now, interval - static_cast<std::int64_t>(overdue % static_cast<std::uint64_t>(interval)));
}

void Punctuators::keep_in(Store& store, SpaceTag tag) {
  due_times_.emplace(store, tag, DefaultSerde<Timestamp>{});
}

std::shared_ptr<Punctuator> Punctuators::add(Punctuator punctuator) {
  return all_.emplace_back(std::make_shared<Punctuator>(std::move(punctuator)));
}

std::shared_ptr<Punctuator> Punctuators::add_durable(Punctuator punctuator, std::optional<Timestamp> anchor) {
  for (int twin = 0; twin == 0 || has(punctuator.id); ++twin) {
    punctuator.id = fmt::format("{} {} {} {}", punctuator.kind == TimeKind::wall ? "wall" : "stream",
                                punctuator.interval, anchor ? std::to_string(*anchor) : "-", twin);
  }
  punctuator.due = due_times_->load(punctuator.id).value.value_or(punctuator.due);
  return add(std::move(punctuator));
}

bool Punctuators::has(std::string_view id) const {
  return std::ranges::any_of(all_, [&](const auto& each) { return each->id == id; });
}

void Punctuators::forget_unclaimed() {
  if (!due_times_) return;
  due_times_->scan({}, [this](std::string_view id, Timestamp /*due*/, Timestamp /*written*/) {
    if (has(id)) return true;
    auto& row = due_times_->load(id);
    row.value.reset();
    due_times_->changed(row);
    return true;
  });
}

std::shared_ptr<Punctuator> Punctuators::first(TimeKind kind) const {
  std::shared_ptr<Punctuator> found;
  for (const auto& each : all_) {
    if (each->kind != kind || each->cancelled || each->due == end_of_time) continue;
    if (!found || each->due < found->due) found = each;
  }
  return found;
}

void Punctuators::save() {
  for (const auto& each : all_) {
    if (each->id.empty()) continue;
    auto& row = due_times_->load(each->id);
    const auto due = each->cancelled ? std::nullopt : std::optional{each->due};
    if (std::exchange(row.value, due) != due) due_times_->changed(row);
  }
  std::erase_if(all_, [](const auto& each) { return each->cancelled; });
}

}  // namespace millrace::detail
