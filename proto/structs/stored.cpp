// The form of a struct in stores and repartition topics. docs/formats/structs.md has the bytes.
#include <fmt/core.h>

#include <bit>
#include <numeric>

#include "millrace/proto/errors.hpp"
#include "millrace/proto/structs/codec.hpp"
#include "millrace/proto/structs/shape.hpp"
#include "millrace/proto/structs/stored_merge.hpp"
#include "millrace/proto/structs/stored_observer.hpp"
#include "millrace/proto/structs/values.hpp"

namespace millrace::detail {
namespace {

constexpr char format_version = 1;
constexpr std::uint32_t tag_mark = 1U << 31;

bool is_varint(const Type& type) { return type.kind <= Kind::time; }

bool starts_with_size(const Type& type) {
  return type.kind == Kind::enumeration || type.kind == Kind::text || type.kind == Kind::bytes;
}

void append_sized(std::string& out, std::string_view bytes) {
  append_varint(out, bytes.size());
  out.append(bytes);
}

void write_value(const Type& type, const void* value, std::string& out, const FieldPath& path);

void write_field(const Field& field, const void* record, std::string& out, const FieldPath& path) {
  if (is_varint(field.type) || starts_with_size(field.type))
    return write_value(field.type, field.in(record), out, path);
  const std::size_t start = out.size();
  out.push_back(0);
  write_value(field.type, field.in(record), out, path);
  std::string size;
  append_varint(size, out.size() - start - 1);
  out.replace(start, 1, size);
}

void write_record(const Type& type, const void* record, std::string& out, const FieldPath& path) {
  append_varint(out, type.generation);
  for (const std::size_t index : type.by_tag) {
    const Field& field = type.fields[index];
    const std::size_t start = out.size();
    append_big_endian(out, field.tag);
    write_field(field, record, out, {&path, field.name});
    // So a key has the same bytes before and after its struct gains a field.
    if (field.has_default && std::string_view{out}.substr(start + sizeof field.tag) == field.stored_default)
      out.resize(start);
  }
  out.push_back(0);
}

void write_value(const Type& type, const void* value, std::string& out, const FieldPath& path) {
  switch (type.kind) {
    case Kind::boolean:
    case Kind::integer:
    case Kind::time: return append_zigzag(out, type.get(value));
    case Kind::enumeration: return append_sized(out, type.symbols[symbol_index(type, value, path)].name);
    case Kind::float32:
      return append_big_endian(out, std::bit_cast<std::uint32_t>(*static_cast<const float*>(value)));
    case Kind::float64:
      return append_big_endian(out, std::bit_cast<std::uint64_t>(*static_cast<const double*>(value)));
    case Kind::text:
    case Kind::bytes: return append_sized(out, bytes_in(type, value));
    case Kind::optional: {
      const void* held = type.held(value);
      out.push_back(held != nullptr ? 1 : 0);
      if (held != nullptr) write_value(type.element(), held, out, path);
      return;
    }
    case Kind::list:
    case Kind::map:
      append_varint(out, type.size(value));
      return for_each_element(type, value, path, [&](const FieldPath& place, const void* element) {
        if (type.kind == Kind::map) append_sized(out, place.name);
        write_value(type.element(), element, out, place);
      });
    case Kind::record: return write_record(type, value, out, path);
  }
}

void read_value(const Type& type, ByteReader& in, void* value, const FieldPath& path);

void read_record(const Type& type, std::uint64_t generation, ByteReader& in, void* record,
                 const FieldPath& path) {
  if (generation > type.generation) {
    throw Unavailable{
        fmt::format("a newer program has migrated the struct {}: upgrade this node", type.name)};
  }
  if (generation < type.generation) {
    return type.migrate(record,
                        [&](void* old) { read_record(type.inner.front(), generation, in, old, path); });
  }
  auto next = type.by_tag.begin();
  const auto pass_absent = [&](std::uint64_t tag) {
    for (; next != type.by_tag.end() && type.fields[*next].tag < tag; ++next) {
      if (!type.fields[*next].has_default) FieldPath{&path, type.fields[*next].name}.fail("is missing");
    }
  };
  while (!in.rest().starts_with('\0')) {
    const auto tag = in.big_endian<std::uint32_t>();
    pass_absent(tag);
    if (next == type.by_tag.end() || type.fields[*next].tag != tag) {
      ++stored_codec_state.unknown_field_count;
      const std::uint64_t number = in.varint();
      if ((tag & varint_mark) == 0) in.take(number);
      continue;
    }
    const Field& field = type.fields[*next++];
    if (!is_varint(field.type) && !starts_with_size(field.type)) in.varint();
    read_value(field.type, in, emptied(field, record), {&path, field.name});
  }
  in.take(1);
  pass_absent(std::uint64_t{1} << 32);
}

void read_value(const Type& type, ByteReader& in, void* value, const FieldPath& path) {
  switch (type.kind) {
    case Kind::boolean:
    case Kind::integer:
    case Kind::time: return type.set(value, read_zigzag(in));
    case Kind::enumeration: return set_symbol(type, value, in.take(in.varint()), path);
    case Kind::float32:
      *static_cast<float*>(value) = std::bit_cast<float>(in.big_endian<std::uint32_t>());
      return;
    case Kind::float64:
      *static_cast<double*>(value) = std::bit_cast<double>(in.big_endian<std::uint64_t>());
      return;
    case Kind::text:
    case Kind::bytes: return assign_bytes(type, value, in.take(in.varint()));
    case Kind::optional:
    case Kind::list:
    case Kind::map:
      for (std::uint64_t left = in.varint(); left > 0; --left) {
        const std::string_view key = type.kind == Kind::map ? in.take(in.varint()) : std::string_view{};
        read_value(type.element(), in, type.add(value, key), path);
      }
      return;
    case Kind::record: return read_record(type, in.varint(), in, value, path);
  }
}

/// A field whose type changes gets another tag, so its old bytes are never misread.
std::string outline_of(const Type& type) {
  if (type.kind == Kind::record) return "struct";
  if (type.kind == Kind::enumeration) return "enum";
  if (type.kind == Kind::time) return "time/" + std::to_string(type.ticks_per_second);
  if (type.inner.empty()) return type.title();
  return (type.kind == Kind::optional ? "optional "
          : type.kind == Kind::list   ? "list "
                                      : "map ") +
         outline_of(type.element());
}

class StoredCodec final : public Codec {
 public:
  explicit StoredCodec(const Type& type) : type_(type) {}

  [[nodiscard]] std::string format() const override { return shape_of(type_); }

  void write(const void* value, std::string& out) const override {
    out.push_back(format_version);
    const std::size_t start = out.size();
    write_record(type_, value, out, {});
    if (const StoredObserver* observer = stored_codec_state.observer) [[unlikely]]
      out.replace(start, std::string::npos, (*observer)(type_, std::string_view{out}.substr(start)));
  }

  void read(std::string_view bytes, void* value) const override {
    ByteReader in{bytes};
    if (const auto version = in.big_endian<std::uint8_t>(); version != format_version)
      check_format_version("a stored struct", version, format_version);
    if (const StoredObserver* observer = stored_codec_state.observer) [[unlikely]]
      (*observer)(type_, in.rest());
    read_value(type_, in, value, {});
  }

 private:
  const Type& type_;
};

}  // namespace

void throw_too_deep(const std::string& name) {
  throw SetupError{fmt::format("the struct {} holds itself, or is nested over {} deep", name, deepest_type)};
}

void finish_record(Type& record, std::span<const char* const> fields_with_defaults) {
  const auto refuse = [&](const std::string& why) {
    throw SetupError{fmt::format("the struct {} {}", record.name, why)};
  };
  if (record.fields.size() > most_fields) refuse(fmt::format("has over {} fields", most_fields));
  for (const std::string_view name : fields_with_defaults) {
    const auto field = std::ranges::find(record.fields, name, &Field::name);
    if (field == record.fields.end())
      refuse(fmt::format("lists '{}' in fields_with_defaults, but describes no such field", name));
    field->has_default = true;
  }
  if (!record.inner.empty()) record.generation = record.inner.front().generation + 1;
  const FieldPath root;
  for (Field& field : record.fields) {
    field.has_default |= field.type.kind == Kind::optional;
    const auto hash = partition_for(fmt::format("{}:{}", field.name, outline_of(field.type)), varint_mark);
    field.tag = tag_mark | (is_varint(field.type) ? varint_mark : 0) | static_cast<std::uint32_t>(hash);
    if (field.has_default)
      write_field(field, record.prototype.get(), field.stored_default, {&root, field.name});
  }
  const auto tag_of = [&](std::size_t index) { return record.fields[index].tag; };
  record.by_tag.resize(record.fields.size());
  std::iota(record.by_tag.begin(), record.by_tag.end(), 0);
  std::ranges::sort(record.by_tag, {}, tag_of);
  if (const auto twin = std::ranges::adjacent_find(record.by_tag, {}, tag_of); twin != record.by_tag.end()) {
    refuse(fmt::format("can't tell its fields '{}' and '{}' apart: rename one", record.fields[twin[0]].name,
                       record.fields[twin[1]].name));
  }
}

CodecPtr stored_codec(const Type& type) { return std::make_shared<StoredCodec>(type); }

}  // namespace millrace::detail
