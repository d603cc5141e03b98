#include "millrace/proto/structs/stored_merge.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <map>

#include "millrace/proto/errors.hpp"
#include "millrace/proto/structs/values.hpp"

namespace millrace::detail {
namespace {

/// A stored record, split into its fields.
struct SplitRecord {
  /// Consumes one record from `in`.
  explicit SplitRecord(ByteReader& in) : generation(in.varint()) {
    while (!in.rest().starts_with('\0')) {
      const auto tag = in.big_endian<std::uint32_t>();
      if ((tag & varint_mark) != 0) {
        append_varint(fields[tag], in.varint());
      } else {
        fields[tag] = in.take(in.varint());
      }
    }
    in.take(1);
  }

  [[nodiscard]] std::string serialize() const {
    std::string out;
    append_varint(out, generation);
    for (const auto& [tag, value] : fields) {
      append_big_endian(out, tag);
      if ((tag & varint_mark) == 0) append_varint(out, value.size());
      out += value;
    }
    out.push_back(0);
    return out;
  }

  std::uint64_t generation;
  /// By tag, without size prefixes.
  std::map<std::uint32_t, std::string> fields;
};

SplitRecord split_record(std::string_view bytes) {
  ByteReader in{bytes};
  return SplitRecord{in};
}

/// A stored optional, list or map, split into its elements.
struct SplitContainer {
  /// Consumes one container of `type` from `in`.
  SplitContainer(const Type& type, ByteReader& in) {
    for (std::uint64_t count = in.varint(); count > 0; --count) {
      if (type.kind == Kind::map) keys.emplace_back(in.take(in.varint()));
      const std::string_view start = in.rest();
      skip_element(type.element(), in);
      elements.emplace_back(start.substr(0, start.size() - in.rest().size()));
    }
  }

  [[nodiscard]] std::string serialize() const {
    std::string out;
    append_varint(out, elements.size());
    for (std::size_t index = 0; index < elements.size(); ++index) {
      if (!keys.empty()) {
        append_varint(out, keys[index].size());
        out += keys[index];
      }
      out += elements[index];
    }
    return out;
  }

  /// Sorted. Empty unless it is a map.
  std::vector<std::string> keys;
  std::vector<std::string> elements;

 private:
  /// `type` must contain a struct.
  static void skip_element(const Type& type, ByteReader& in) {
    if (type.kind == Kind::record) {
      static_cast<void>(SplitRecord{in});
    } else {
      static_cast<void>(SplitContainer{type, in});
    }
  }
};

SplitContainer split_container(const Type& type, std::string_view bytes) {
  ByteReader in{bytes};
  return {type, in};
}

bool contains_struct(const Type& type) {
  return type.kind == Kind::record || (type.kind >= Kind::optional && contains_struct(type.element()));
}

/// Returns the default of a field that contains a struct, without its size prefix.
std::string_view get_default_bytes(const Field& field) {
  ByteReader in{field.stored_default};
  return in.take(in.varint());
}

void set_struct_field(SplitRecord& record, const Field& field, std::string value) {
  if (field.has_default && value == get_default_bytes(field)) {
    record.fields.erase(field.tag);
  } else {
    record.fields[field.tag] = std::move(value);
  }
}

const Field* find_field_by_tag(const Type& type, std::uint32_t tag) {
  const auto field = std::ranges::find(type.fields, tag, &Field::tag);
  return field == type.fields.end() ? nullptr : &*field;
}

std::string merge_stored_value(const Type& type, std::string_view old_bytes, std::string_view new_bytes);

std::string merge_stored_record(const Type& type, std::string_view old_bytes, std::string_view new_bytes) {
  SplitRecord record = split_record(new_bytes);
  for (const auto& [tag, old_value] : split_record(old_bytes).fields) {
    const Field* field = find_field_by_tag(type, tag);
    if (field == nullptr) {
      record.fields[tag] = old_value;
    } else if (contains_struct(field->type)) {
      const auto written = record.fields.find(tag);
      const std::string_view new_value =
          written == record.fields.end() ? get_default_bytes(*field) : std::string_view{written->second};
      set_struct_field(record, *field, merge_stored_value(field->type, old_value, new_value));
    }
  }
  return record.serialize();
}

std::string merge_stored_value(const Type& type, std::string_view old_bytes, std::string_view new_bytes) {
  if (strip_unknown_fields(type, old_bytes) == old_bytes) return std::string{new_bytes};
  if (type.kind == Kind::record) return merge_stored_record(type, old_bytes, new_bytes);

  const SplitContainer old_container = split_container(type, old_bytes);
  SplitContainer container = split_container(type, new_bytes);
  if (type.kind != Kind::map) {
    container.elements =
        merge_unknown_fields(type.element(), old_container.elements, std::move(container.elements),
                             type.kind == Kind::list ? ValueOrder::arbitrary : ValueOrder::fixed);
  }
  for (std::size_t index = 0; index < container.keys.size(); ++index) {
    const auto old_key = std::ranges::lower_bound(old_container.keys, container.keys[index]);
    if (old_key == old_container.keys.end() || *old_key != container.keys[index]) continue;
    container.elements[index] =
        merge_stored_value(type.element(), old_container.elements[old_key - old_container.keys.begin()],
                           container.elements[index]);
  }
  return container.serialize();
}

}  // namespace

std::string strip_unknown_fields(const Type& type, std::string_view bytes) {
  if (type.kind != Kind::record) {
    SplitContainer container = split_container(type, bytes);
    for (std::string& element : container.elements) element = strip_unknown_fields(type.element(), element);
    return container.serialize();
  }
  SplitRecord record = split_record(bytes);
  // A migration replaces the whole record, so it has no fields to preserve.
  if (record.generation != type.generation) return std::string{bytes};
  for (auto& [tag, value] : std::exchange(record.fields, {})) {
    const Field* field = find_field_by_tag(type, tag);
    if (field == nullptr) continue;
    if (contains_struct(field->type)) {
      set_struct_field(record, *field, strip_unknown_fields(field->type, value));
    } else {
      record.fields[tag] = std::move(value);
    }
  }
  return record.serialize();
}

std::vector<std::string> merge_unknown_fields(const Type& type, std::span<const std::string> old_values,
                                              std::vector<std::string> new_values, ValueOrder order) {
  std::multimap<std::string, std::size_t> unmatched_old;
  for (std::size_t index = 0; index < old_values.size(); ++index)
    unmatched_old.emplace(strip_unknown_fields(type, old_values[index]), index);

  std::vector<std::size_t> changed_new;
  for (std::size_t index = 0; index < new_values.size(); ++index) {
    const auto match = unmatched_old.lower_bound(new_values[index]);
    if (match == unmatched_old.end() || match->first != new_values[index]) {
      changed_new.push_back(index);
      continue;
    }
    new_values[index] = old_values[match->second];
    unmatched_old.erase(match);
  }

  const auto has_unknown_fields = [&](const auto& old) { return old.first != old_values[old.second]; };
  if (changed_new.empty() || std::ranges::none_of(unmatched_old, has_unknown_fields)) return new_values;
  if (order == ValueOrder::arbitrary || changed_new.size() != unmatched_old.size())
    throw_unknown_fields(type, "changing or replacing an element of a list");

  std::vector<std::size_t> changed_old;
  changed_old.reserve(unmatched_old.size());
  for (const auto& [stripped, index] : unmatched_old) changed_old.push_back(index);
  std::ranges::sort(changed_old);
  for (std::size_t pair = 0; pair < changed_new.size(); ++pair) {
    std::string& value = new_values[changed_new[pair]];
    value = merge_stored_value(type, old_values[changed_old[pair]], value);
  }
  return new_values;
}

void throw_unknown_fields(const Type& type, std::string_view operation) {
  throw Unavailable{
      fmt::format("a stored {} has fields that this program does not know, which would be lost by {}: "
                  "upgrade this node, or discard the fields with a migration",
                  type.title(), operation)};
}

}  // namespace millrace::detail
