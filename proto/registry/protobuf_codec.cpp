#include <google/protobuf/descriptor.h>
#include <google/protobuf/io/coded_stream.h>
#include <google/protobuf/io/zero_copy_stream_impl_lite.h>
#include <google/protobuf/message.h>

#include <limits>
#include <set>

#include "millrace/proto/errors.hpp"
#include "millrace/proto/registry/registry.hpp"
#include "millrace/proto/structs/codec.hpp"
#include "millrace/proto/structs/values.hpp"

namespace millrace::detail {
namespace {

namespace protobuf = google::protobuf;

Schema schema_of(const protobuf::FileDescriptor& file, std::set<std::string>& seen) {
  Schema schema{.type = "PROTOBUF", .name = file.name()};
  if (!seen.insert(file.name()).second) return schema;
  schema.text = file.DebugString();
  for (int index = 0; index < file.dependency_count(); ++index) {
    // Every registry knows these.
    if (file.dependency(index)->name().starts_with("google/protobuf/")) continue;
    schema.references.push_back(schema_of(*file.dependency(index), seen));
  }
  return schema;
}

Schema schema_of(const protobuf::FileDescriptor& file) {
  std::set<std::string> seen;
  return schema_of(file, seen);
}

std::string place_in_file(const protobuf::Descriptor* message) {
  std::vector<int> path;
  for (; message != nullptr; message = message->containing_type())
    path.insert(path.begin(), message->index());
  if (path == std::vector{0}) path.clear();
  std::string bytes;
  append_zigzag(bytes, static_cast<std::int64_t>(path.size()));
  for (const int index : path) append_zigzag(bytes, index);
  return bytes;
}

class ProtobufCodec final : public Codec {
 public:
  ProtobufCodec(const protobuf::Descriptor& descriptor, protobuf::Message* (*message_at)(void*), bool indexed)
      : name_(descriptor.full_name()),
        schema_(indexed ? schema_of(*descriptor.file()) : Schema{}),
        place_(indexed ? place_in_file(&descriptor) : ""),
        message_at_(message_at) {}

  [[nodiscard]] std::string format() const override { return "protobuf " + name_; }
  [[nodiscard]] const Schema* schema() const override { return &schema_; }

  void write(const void* value, std::string& out) const override {
    const protobuf::Message& message = *message_at_(const_cast<void*>(value));
    const std::size_t size = message.ByteSizeLong();
    if (!message.IsInitialized() || size > std::numeric_limits<int>::max())
      throw FormatError{"a " + name_ + " lacks a required field or is too large"};
    const std::size_t start = out.append(place_).size();
    out.resize(start + size);
    protobuf::io::ArrayOutputStream array{out.data() + start, static_cast<int>(size)};
    protobuf::io::CodedOutputStream stream{&array};
    // So that equal keys with maps in them have equal bytes.
    stream.SetSerializationDeterministic(true);
    message.SerializeWithCachedSizes(&stream);
  }

  void read(std::string_view bytes, void* value) const override {
    ByteReader in{bytes};
    // The place is passed over, since another version of the file may order its messages differently.
    for (std::int64_t left = place_.empty() ? 0 : read_zigzag(in); left != 0; --left) {
      if (left < 0 || read_zigzag(in) < 0) throw FormatError{"its list of message indexes is malformed"};
    }
    if (!message_at_(value)->ParseFromArray(in.rest().data(), static_cast<int>(in.rest().size())))
      throw FormatError{"the bytes are not a Protobuf message of type " + name_};
  }

 private:
  std::string name_;
  Schema schema_;
  std::string place_;
  protobuf::Message* (*message_at_)(void*);
};

}  // namespace

CodecPtr protobuf_codec(const protobuf::Message& prototype, protobuf::Message* (*message_at)(void*),
                        bool indexed) {
  return std::make_shared<ProtobufCodec>(*prototype.GetDescriptor(), message_at, indexed);
}

}  // namespace millrace::detail
