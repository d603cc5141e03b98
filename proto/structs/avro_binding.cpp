#include "millrace/proto/structs/avro_binding.hpp"

#include <fmt/core.h>

#include "millrace/proto/errors.hpp"

namespace millrace::detail {
namespace {

using Avro = AvroNode::Kind;

/// A named type is bound again wherever it is used.
constexpr std::size_t max_binding_steps = 500'000;

bool can_read(Avro avro, Kind kind) {
  switch (avro) {
    case Avro::boolean: return kind == Kind::boolean;
    case Avro::int32: return kind == Kind::integer || kind == Kind::float32 || kind == Kind::float64;
    case Avro::int64: return kind == Kind::time || can_read(Avro::int32, kind);
    case Avro::float32: return kind == Kind::float32 || kind == Kind::float64;
    case Avro::float64: return kind == Kind::float64;
    case Avro::bytes:
    case Avro::text:
    case Avro::fixed: return kind == Kind::text || kind == Kind::bytes;
    case Avro::enumeration: return kind == Kind::enumeration;
    case Avro::array: return kind == Kind::list;
    case Avro::map: return kind == Kind::map;
    case Avro::record: return kind == Kind::record;
    default: return false;
  }
}

/// Whether a type that can be read from this one can also be written as it.
bool can_write(Avro avro, const Type& type) {
  if (avro == Avro::int32) return type.kind == Kind::integer && type.bits + (type.is_signed ? 0 : 1) <= 32;
  if (avro == Avro::int64) return type.kind == Kind::integer || type.kind == Kind::time;
  return avro != Avro::float32 || type.kind == Kind::float32;
}

/// The branch of the reader's own schema that stands for the type.
const AvroNode* own_branch(const AvroNode* own, const Type& type) {
  if (own == nullptr || own->kind != Avro::choice) return own;
  const auto branch =
      std::ranges::find_if(own->inner, [&](const AvroNode* node) { return can_read(node->kind, type.kind); });
  return branch == own->inner.end() ? nullptr : *branch;
}

const AvroNode::Field* field_of(const AvroNode* record, std::string_view name) {
  if (record == nullptr) return nullptr;
  const auto field = std::ranges::find(record->fields, name, &AvroNode::Field::name);
  return field == record->fields.end() ? nullptr : &*field;
}

class Binder {
 public:
  explicit Binder(bool writes) : writes_(writes) {}

  AvroBinding bind(const AvroNode& node, const Type& type, const AvroNode* own, const FieldPath& path) {
    if (node.kind == Avro::choice) return bind_choice(node, type, own, path);
    if (type.kind == Kind::optional && writes_) fail(node, type, path);
    return bind_branch(node, type, own, path);
  }

 private:
  [[noreturn]] static void fail(const AvroNode& node, const Type& type, const FieldPath& path) {
    path.fail(fmt::format("is {} in the schema, but {} in the struct", node.title, type.title()));
  }

  AvroBinding bind_branch(const AvroNode& node, const Type& type, const AvroNode* own,
                          const FieldPath& path) {
    steps_ += 1 + node.fields.size() + node.symbols.size();
    if (steps_ > max_binding_steps) throw FormatError{"the schema has too many ways to fit the struct"};
    AvroBinding binding{&node, &type};
    if (type.kind == Kind::optional) {
      if (node.kind != Avro::null) binding.parts.push_back(bind_branch(node, type.element(), own, path));
      return binding;
    }
    if (!can_read(node.kind, type.kind) || (writes_ && !can_write(node.kind, type))) fail(node, type, path);
    own = own_branch(own, type);
    if (node.kind == Avro::record) bind_fields(binding, own, path);
    if (node.kind == Avro::enumeration) bind_symbols(binding, own, path);
    if (node.kind == Avro::array || node.kind == Avro::map) {
      const AvroNode* own_element = own == nullptr || own->inner.empty() ? nullptr : own->inner[0];
      binding.parts.push_back(bind(*node.inner[0], type.element(), own_element, path));
    }
    return binding;
  }

  AvroBinding bind_choice(const AvroNode& node, const Type& type, const AvroNode* own,
                          const FieldPath& path) {
    AvroBinding binding{&node, &type};
    bool has_null = false;
    bool has_value = false;
    std::string misfit;
    for (const AvroNode* branch : node.inner) {
      try {
        binding.parts.push_back(bind_branch(*branch, type, own, path));
        (branch->kind == Avro::null ? has_null : has_value) = true;
      } catch (const FormatError& error) {
        if (steps_ > max_binding_steps) throw;
        binding.parts.push_back({.node = branch, .misfit = error.what()});
        if (branch->kind != Avro::null) misfit = error.what();
      }
    }
    if (writes_ && !has_value && !misfit.empty()) throw FormatError{misfit};
    if (writes_ && (!has_value || (type.kind == Kind::optional && !has_null))) fail(node, type, path);
    return binding;
  }

  void bind_symbols(AvroBinding& binding, const AvroNode* own, const FieldPath& path) const {
    const auto& symbols = binding.type->symbols;
    for (const std::string& name : binding.node->symbols) {
      auto symbol = std::ranges::find(symbols, name, &Type::Symbol::name);
      if (symbol == symbols.end() && own != nullptr)
        symbol = std::ranges::find(symbols, own->fallback, &Type::Symbol::name);
      binding.symbols.push_back(symbol == symbols.end() ? -1 : symbol - symbols.begin());
    }
    for (const Type::Symbol& symbol : symbols) {
      if (writes_ && std::ranges::count(binding.node->symbols, symbol.name) == 0)
        path.fail(fmt::format("can be '{}' in the struct, but not in the schema", symbol.name));
    }
  }

  static const Field* struct_field(const Type& type, const std::string& name, const AvroNode* own) {
    for (const Field& field : type.fields) {
      const AvroNode::Field* known = field_of(own, field.name);
      if (field.name == name || (known != nullptr && std::ranges::count(known->aliases, name) > 0))
        return &field;
    }
    return nullptr;
  }

  AvroBinding bind_field(const AvroNode& node, const Field& field, const AvroNode* own,
                         const FieldPath& path) {
    const AvroNode::Field* known = field_of(own, field.name);
    AvroBinding part = bind(node, field.type, known == nullptr ? nullptr : known->type, {&path, field.name});
    part.field = &field;
    return part;
  }

  void bind_fields(AvroBinding& binding, const AvroNode* own, const FieldPath& path) {
    for (const AvroNode::Field& written : binding.node->fields) {
      if (const Field* field = struct_field(*binding.type, written.name, own)) {
        binding.parts.push_back(bind_field(*written.type, *field, own, path));
      } else if (writes_ && !written.preset) {
        FieldPath{&path, written.name}.fail(
            "is in the schema, with no default of its type, but not in the struct");
      } else {
        binding.parts.push_back({.node = written.type, .preset = writes_ ? &*written.preset : nullptr});
      }
    }
    for (const Field& field : binding.type->fields) {
      if (std::ranges::count(binding.parts, &field, &AvroBinding::field) > 0) continue;
      if (writes_) FieldPath{&path, field.name}.fail("is in the struct, but not in the schema");
      if (const AvroNode::Field* known = field_of(own, field.name); known != nullptr && known->preset) {
        binding.parts.emplace_back(bind_field(*known->type, field, own, path)).preset = &*known->preset;
      } else if (!field.has_default) {
        FieldPath{&path, field.name}.fail("is missing from the writer's schema, and has no default");
      }
    }
  }

  bool writes_;
  std::size_t steps_ = 0;
};

}  // namespace

AvroBinding bind_for_reading(const AvroNode& written, const Type& type, const AvroNode& own) {
  return Binder{false}.bind(written, type, &own, {});
}

AvroBinding bind_for_writing(const AvroNode& schema, const Type& type) {
  return Binder{true}.bind(schema, type, nullptr, {});
}

}  // namespace millrace::detail
