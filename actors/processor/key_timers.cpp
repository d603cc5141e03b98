#include "millrace/actors/processor/key_timers.hpp"

namespace millrace::detail {

KeyTimers::KeyTimers(Store& store, SpaceTag first_tag)
    : rows_(store, first_tag, DefaultSerde<std::string>{}), queue_(store, first_tag + 1, rows_) {}

KeyTimers::Entry& KeyTimers::load(std::string_view key, std::string_view name) {
  id_.clear();
  append_nullable(id_, name);
  return rows_.load(id_.append(key));
}

void KeyTimers::set(std::string_view key, std::string_view name, Timestamp due) {
  Entry& row = load(key, name);
  queue_.set(row, due);
  row.value.emplace();
  rows_.changed(row);
}

bool KeyTimers::cancel(std::string_view key, std::string_view name) {
  Entry& row = load(key, name);
  if (!row.value) return false;
  queue_.forget(row);
  remove(row);
  return true;
}

std::optional<FiredTimer> KeyTimers::pop(Timestamp up_to) {
  Entry* row = queue_.pop(up_to);
  if (row == nullptr) return std::nullopt;
  remove(*row);
  ByteReader id{row->key()};
  const std::string_view name = id.nullable().value_or("");
  return FiredTimer{.key = std::string{id.rest()}, .name = std::string{name}, .due = row->timestamp};
}

void KeyTimers::remove(Entry& row) {
  row.value.reset();
  rows_.changed(row);
}

}  // namespace millrace::detail
