#include <absl/strings/escaping.h>
#include <fmt/core.h>
#include <google/protobuf/compiler/importer.h>
#include <google/protobuf/descriptor.pb.h>
#include <google/protobuf/dynamic_message.h>
#include <google/protobuf/io/tokenizer.h>
#include <google/protobuf/io/zero_copy_stream_impl_lite.h>
#include <google/protobuf/util/json_util.h>
#include <google/protobuf/util/type_resolver.h>
#include <google/protobuf/util/type_resolver_util.h>

#include <filesystem>
#include <map>

#include "millrace/app/command/formats/schemas.hpp"
#include "millrace/proto/errors.hpp"
#include "millrace/proto/structs/codec.hpp"
#include "millrace/proto/structs/values.hpp"

namespace millrace::command {
namespace {

namespace protobuf = google::protobuf;
using detail::Schema;

/// Refuses the files for which Protobuf's parser, which calls itself for each block and import, has no stack.
class BoundedTree final : public protobuf::compiler::SourceTree, protobuf::io::ErrorCollector {
 public:
  explicit BoundedTree(SourceTree& tree) : tree_(tree) {}

  protobuf::io::ZeroCopyInputStream* Open(const std::string& name) override {
    const std::unique_ptr<protobuf::io::ZeroCopyInputStream> file{tree_.Open(name)};
    if (!file) return refuse(tree_.GetLastErrorMessage());
    if (imports_++ > detail::most_references)
      return refuse(fmt::format("a schema may import {} files", detail::most_references));
    protobuf::io::Tokenizer tokens{file.get(), this};
    for (int depth = 0; tokens.Next();) {
      const std::string& token = tokens.current().text;
      if ((token == "}" || token == ">") && depth > 0) --depth;
      if ((token == "{" || token == "<") && ++depth > deepest_block)
        return refuse(fmt::format("it is nested over {} deep", deepest_block));
    }
    return tree_.Open(name);
  }

  std::string GetLastErrorMessage() override { return error_; }

 private:
  static constexpr int deepest_block = 30;

  std::nullptr_t refuse(std::string why) {
    error_ = std::move(why);
    return nullptr;
  }

  // The parser reports these.
  void AddError(int /*line*/, int /*column*/, const std::string& /*message*/) override {}

  SourceTree& tree_;
  std::size_t imports_ = 0;
  std::string error_;
};

/// The types in a tree of .proto files, and Protobuf's well-known ones.
class Types final : protobuf::compiler::MultiFileErrorCollector {
 public:
  /// `compiled` has files that the tree lacks, and must outlive this.
  Types(protobuf::compiler::SourceTree& tree, const std::string& name, protobuf::DescriptorDatabase& compiled)
      : tree_(tree), compiled_(&compiled, &well_known_), sources_(&tree_, &compiled_) {
    sources_.RecordErrorsTo(this);
    const protobuf::LogSilencer quiet;
    file_ = pool_.FindFileByName(name);
    if (file_ == nullptr) throw FormatError{error_};
  }

  [[nodiscard]] const protobuf::FileDescriptor& file() const { return *file_; }

  /// No name means the file's first.
  [[nodiscard]] const protobuf::Descriptor& message(const std::string& name) const {
    if (name.empty() && file_->message_type_count() > 0) return *file_->message_type(0);
    for (const std::string& full : {name, file_->package() + "." + name}) {
      const protobuf::Descriptor* found = pool_.FindMessageTypeByName(full);
      if (found != nullptr && found->file() == file_) return *found;
    }
    throw FormatError{fmt::format("the schema has no message '{}'", name)};
  }

  const protobuf::Message& prototype(const protobuf::Descriptor& type) {
    return *factory_.GetPrototype(&type);
  }

 private:
  void AddError(const std::string& file, int line, int /*column*/, const std::string& message) override {
    if (error_.empty())
      error_ = fmt::format("{}{}: {}", file, line < 0 ? "" : fmt::format(", line {}", line + 1), message);
  }

  std::string error_;
  BoundedTree tree_;
  protobuf::DescriptorPoolDatabase well_known_{*protobuf::DescriptorPool::generated_pool()};
  protobuf::MergedDescriptorDatabase compiled_;
  protobuf::compiler::SourceTreeDescriptorDatabase sources_;
  protobuf::DescriptorPool pool_{&sources_, sources_.GetValidationErrorCollector()};
  protobuf::DynamicMessageFactory factory_;
  const protobuf::FileDescriptor* file_ = nullptr;
};

class SchemaTree final : public protobuf::compiler::SourceTree {
 public:
  static constexpr const char* root = "the schema";

  protobuf::SimpleDescriptorDatabase compiled;

  explicit SchemaTree(const Schema& schema) { add(root, schema); }

  protobuf::io::ZeroCopyInputStream* Open(const std::string& name) override {
    const auto found = texts_.find(name);
    if (found == texts_.end()) return nullptr;
    return new protobuf::io::ArrayInputStream{found->second.data(), static_cast<int>(found->second.size())};
  }

 private:
  void add(const std::string& name, const Schema& schema) {
    // Python's client registers a compiled file in base64, which .proto text never is.
    protobuf::FileDescriptorProto file;
    if (std::string bytes; absl::Base64Unescape(schema.text, &bytes) && file.ParseFromString(bytes)) {
      file.set_name(name);
      const protobuf::LogSilencer quiet;
      compiled.Add(file);
    } else {
      texts_.emplace(name, schema.text);
    }
    for (const Schema& reference : schema.references) {
      if (!reference.text.empty()) add(reference.name, reference);
    }
  }

  std::map<std::string, std::string> texts_;
};

detail::CodecPtr codec_of(const protobuf::Message& prototype, bool indexed) {
  return detail::protobuf_codec(
      prototype, [](void* message) { return static_cast<protobuf::Message*>(message); }, indexed);
}

void check(const protobuf::util::Status& status, const protobuf::Descriptor& type) {
  if (!status.ok())
    throw FormatError{fmt::format("it is not a {}: {}", type.full_name(), status.message().ToString())};
}

class Messages {
 public:
  Messages(const Schema& schema, const std::string& message, bool indexed)
      : tree_(schema),
        chosen_(types_.message(message)),
        indexed_(indexed),
        codec_(codec_of(types_.prototype(chosen_), indexed)) {
    printing_.preserve_proto_field_names = true;
    printing_.always_print_primitive_fields = true;
  }

  void from_text(std::string_view text, std::string& out) {
    std::string bytes;
    check(protobuf::util::JsonToBinaryString(resolver_.get(), url_of(chosen_), {text.data(), text.size()},
                                             &bytes),
          chosen_);
    codec_->write(parsed(chosen_, bytes).get(), out);
  }

  void to_text(std::string_view bytes, std::string& out) {
    ByteReader in{bytes};
    const protobuf::Descriptor& type = indexed_ ? take_place(in) : chosen_;
    std::string json;
    // The converter passes over damage that parsing reports.
    check(protobuf::util::BinaryToJsonString(resolver_.get(), url_of(type),
                                             parsed(type, in.rest())->SerializeAsString(), &json, printing_),
          type);
    out += json;
  }

 private:
  static constexpr const char* url_prefix = "type.googleapis.com";

  static std::string url_of(const protobuf::Descriptor& type) {
    return fmt::format("{}/{}", url_prefix, type.full_name());
  }

  std::unique_ptr<protobuf::Message> parsed(const protobuf::Descriptor& type, std::string_view bytes) {
    const protobuf::LogSilencer quiet;
    std::unique_ptr<protobuf::Message> message{types_.prototype(type).New()};
    if (!message->ParseFromArray(bytes.data(), static_cast<int>(bytes.size())))
      throw FormatError{"it is not a " + type.full_name()};
    return message;
  }

  const protobuf::Descriptor& take_place(ByteReader& in) const {
    const protobuf::FileDescriptor& file = types_.file();
    const protobuf::Descriptor* type = nullptr;
    for (std::int64_t left = detail::read_zigzag(in); left != 0; --left) {
      const std::int64_t index = detail::read_zigzag(in);
      if (left < 0 || index < 0 ||
          index >= (type == nullptr ? file.message_type_count() : type->nested_type_count()))
        throw FormatError{"it names a message that its schema does not have"};
      type = type == nullptr ? file.message_type(static_cast<int>(index))
                             : type->nested_type(static_cast<int>(index));
    }
    return type == nullptr ? types_.message({}) : *type;
  }

  SchemaTree tree_;
  Types types_{tree_, SchemaTree::root, tree_.compiled};
  const protobuf::Descriptor& chosen_;
  bool indexed_;
  detail::CodecPtr codec_;
  std::unique_ptr<protobuf::util::TypeResolver> resolver_{
      protobuf::util::NewTypeResolverForDescriptorPool(url_prefix, types_.file().pool())};
  protobuf::util::JsonPrintOptions printing_;
};

}  // namespace

Schema read_proto_file(const std::string& file) {
  const std::filesystem::path path = std::filesystem::absolute(file);
  protobuf::compiler::DiskSourceTree tree;
  tree.MapPath("", path.parent_path());
  tree.MapPath("", std::filesystem::current_path());
  protobuf::SimpleDescriptorDatabase none;
  Types types{tree, path.filename(), none};
  return *codec_of(types.prototype(types.message({})), true)->schema();
}

detail::TextFormat protobuf_format(const Schema& schema, const std::string& message, bool indexed) {
  const auto messages = std::make_shared<Messages>(schema, message, indexed);
  return {[messages](std::string_view text, std::string& out) { messages->from_text(text, out); },
          [messages](std::string_view bytes, std::string& out) { messages->to_text(bytes, out); },
          detail::TextFormat::Shape::json};
}

}  // namespace millrace::command
