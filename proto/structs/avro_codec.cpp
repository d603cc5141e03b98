#include <fmt/core.h>

#include "millrace/proto/errors.hpp"
#include "millrace/proto/structs/avro_binding.hpp"
#include "millrace/proto/structs/avro_bytes.hpp"
#include "millrace/proto/structs/codec.hpp"
#include "millrace/proto/structs/json_text.hpp"

namespace millrace::detail {
namespace {

using Avro = AvroNode::Kind;

/// A plain long counts milliseconds, as Kafka's timestamps do.
std::int64_t ticks_per_second(const AvroNode& node) {
  return node.ticks_per_second == 0 ? 1000 : node.ticks_per_second;
}

class Reader {
 public:
  explicit Reader(std::string_view bytes) : in_(bytes) {}

  void read_all(const AvroBinding& binding, void* value, const FieldPath& path) {
    read(binding, value, path);
    in_.expect_end();
  }

 private:
  void read(const AvroBinding& binding, void* value, const FieldPath& path) {
    const AvroNode& node = *binding.node;
    if (node.kind == Avro::choice) {
      const AvroBinding& branch = binding.parts[in_.index(binding.parts.size(), path)];
      if (!branch.misfit.empty()) throw FormatError{branch.misfit};
      return read(branch, value, path);
    }
    const Type& type = *binding.type;
    switch (type.kind) {
      case Kind::boolean: return type.set(value, in_.boolean() ? 1 : 0);
      case Kind::integer: return set_integer(type, value, in_.integer(), path);
      case Kind::time:
        return type.set(value, rescaled(in_.integer(), ticks_per_second(node), type.ticks_per_second, path));
      case Kind::enumeration: {
        const std::size_t written = in_.index(binding.symbols.size(), path);
        if (binding.symbols[written] < 0) return set_symbol(type, value, node.symbols[written], path);
        return type.set(value, type.symbols[binding.symbols[written]].number);
      }
      case Kind::float32: *static_cast<float*>(value) = real<float>(node); return;
      case Kind::float64: *static_cast<double*>(value) = real<double>(node); return;
      case Kind::text:
      case Kind::bytes: return assign_bytes(type, value, in_.bytes(node));
      case Kind::optional:
        if (node.kind != Avro::null) read(binding.parts[0], type.add(value, {}), path);
        return;
      case Kind::list:
      case Kind::map:
        return in_.each_item(node, [&](std::string_view key, std::int64_t place) {
          read(binding.parts[0], type.add(value, key), {&path, key, place});
        });
      case Kind::record: return read_fields(binding, value, path);
    }
  }

  void read_fields(const AvroBinding& binding, void* record, const FieldPath& path) {
    for (const AvroBinding& part : binding.parts) {
      if (part.field == nullptr) {
        skip(*part.node, 0, path);
      } else if (part.preset != nullptr) {
        Reader{*part.preset}.read_all(part, emptied(*part.field, record), {&path, part.field->name});
      } else {
        read(part, emptied(*part.field, record), {&path, part.field->name});
      }
    }
  }

  void skip(const AvroNode& node, int around, const FieldPath& path) {
    const int depth = in_.enter(node, around);
    switch (node.kind) {
      case Avro::null: break;
      case Avro::boolean: in_.boolean(); break;
      case Avro::float32: in_.real<float>(); break;
      case Avro::float64: in_.real<double>(); break;
      case Avro::bytes:
      case Avro::text:
      case Avro::fixed: in_.bytes(node); break;
      case Avro::array:
      case Avro::map:
        return in_.each_item(node, [&](std::string_view /*key*/, std::int64_t /*place*/) {
          skip(*node.inner[0], depth, path);
        });
      case Avro::choice: return skip(*node.inner[in_.index(node.inner.size(), path)], depth, path);
      case Avro::record:
        for (const AvroNode::Field& field : node.fields) skip(*field.type, depth, path);
        break;
      default: in_.integer();
    }
  }

  template <class Real>
  Real real(const AvroNode& node) {
    if (node.kind == Avro::float32) return static_cast<Real>(in_.real<float>());
    return node.kind == Avro::float64 ? static_cast<Real>(in_.real<double>())
                                      : static_cast<Real>(in_.integer());
  }

  AvroInput in_;
};

void write_bytes(const AvroNode& node, std::string_view bytes, std::string& out, const FieldPath& path) {
  if (node.kind == Avro::text || node.kind == Avro::map) check_utf8(bytes, path);
  if (node.kind != Avro::fixed) {
    append_zigzag(out, static_cast<std::int64_t>(bytes.size()));
  } else if (bytes.size() != node.fixed_size) {
    path.fail(fmt::format("has {} bytes, but must have {}", bytes.size(), node.fixed_size));
  }
  out.append(bytes);
}

void write_avro_value(const AvroBinding& binding, const void* value, std::string& out,
                      const FieldPath& path) {
  const AvroNode& node = *binding.node;
  const Type& type = *binding.type;
  if (node.kind == Avro::choice) {
    const bool is_null = type.kind == Kind::optional && type.held(value) == nullptr;
    const auto branch = std::ranges::find_if(binding.parts, [&](const AvroBinding& part) {
      return part.misfit.empty() && (part.node->kind == Avro::null) == is_null;
    });
    append_zigzag(out, branch - binding.parts.begin());
    return write_avro_value(*branch, value, out, path);
  }
  switch (type.kind) {
    case Kind::boolean: return out.push_back(static_cast<char>(type.get(value)));
    case Kind::integer:
      if (!type.is_signed && type.get(value) < 0) path.fail("is too large for Avro's long");
      return append_zigzag(out, type.get(value));
    case Kind::time:
      return append_zigzag(out,
                           rescaled(type.get(value), type.ticks_per_second, ticks_per_second(node), path));
    case Kind::enumeration: {
      const auto symbol = static_cast<std::ptrdiff_t>(symbol_index(type, value, path));
      return append_zigzag(out, std::ranges::find(binding.symbols, symbol) - binding.symbols.begin());
    }
    case Kind::float32: out.append(static_cast<const char*>(value), sizeof(float)); return;
    case Kind::float64: out.append(static_cast<const char*>(value), sizeof(double)); return;
    case Kind::text:
    case Kind::bytes: return write_bytes(node, bytes_in(type, value), out, path);
    case Kind::optional:
      if (node.kind != Avro::null) write_avro_value(binding.parts[0], type.held(value), out, path);
      return;
    case Kind::list:
    case Kind::map:
      if (const std::size_t size = type.size(value); size > 0)
        append_zigzag(out, static_cast<std::int64_t>(size));
      for_each_element(type, value, path, [&](const FieldPath& place, const void* element) {
        if (type.kind == Kind::map) write_bytes(node, place.name, out, place);
        write_avro_value(binding.parts[0], element, out, place);
      });
      return out.push_back(0);
    case Kind::record:
      for (const AvroBinding& part : binding.parts) {
        if (part.field == nullptr) {
          out += *part.preset;
        } else {
          write_avro_value(part, part.field->in(value), out, {&path, part.field->name});
        }
      }
  }
}

class AvroCodec final : public Codec {
 public:
  /// Without `own`, the schema is the struct's own.
  AvroCodec(const Type& type, Schema schema, std::shared_ptr<const AvroSchema> own, bool writes)
      : type_(type),
        schema_(std::move(schema)),
        parsed_(std::make_shared<AvroSchema>(schema_)),
        own_(own ? std::move(own) : parsed_),
        writing_(writes ? bind_for_writing(parsed_->root(), type) : AvroBinding{}),
        reading_(bind_for_reading(parsed_->root(), type, own_->root())) {}

  [[nodiscard]] std::string format() const override { return "Avro " + type_.name; }
  [[nodiscard]] const Schema* schema() const override { return &schema_; }
  [[nodiscard]] bool needs_writers_schema() const override { return true; }

  [[nodiscard]] CodecPtr under(const Schema& other, bool writes) const override {
    return std::make_shared<AvroCodec>(type_, other, own_, writes);
  }

  void write(const void* value, std::string& out) const override {
    write_avro_value(writing_, value, out, {});
  }

  void read(std::string_view bytes, void* value) const override {
    Reader{bytes}.read_all(reading_, value, {});
  }

 private:
  const Type& type_;
  Schema schema_;
  std::shared_ptr<const AvroSchema> parsed_;
  std::shared_ptr<const AvroSchema> own_;
  AvroBinding writing_;
  AvroBinding reading_;
};

}  // namespace

CodecPtr avro_codec(const Type& type, const std::string& schema) {
  try {
    return std::make_shared<AvroCodec>(type, Schema{"AVRO", schema.empty() ? avro_schema_of(type) : schema},
                                       nullptr, true);
  } catch (const FormatError& error) {
    throw SetupError{
        fmt::format("the struct {} can't be bound to its Avro schema: {}", type.name, error.what())};
  }
}

}  // namespace millrace::detail
