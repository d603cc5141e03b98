#pragma once

#include <memory>
#include <string>
#include <string_view>
#include <utility>

#include "millrace/proto/topic_use.hpp"

namespace google::protobuf {
class Message;
}

namespace millrace::detail {

struct Type;
struct Schema;
class Codec;
using CodecPtr = std::shared_ptr<const Codec>;

/// A serde without a type. Its functions are called from several threads at once.
class Codec {
 public:
  virtual ~Codec() = default;

  [[nodiscard]] virtual std::string format() const = 0;
  virtual void write(const void* value, std::string& out) const = 0;
  /// `value` is a `T{}`.
  virtual void read(std::string_view bytes, void* value) const = 0;

  /// What a registry calls its bytes. Null if it has no such schema.
  [[nodiscard]] virtual const Schema* schema() const { return nullptr; }

  /// Whether bytes can be read only with their writer's schema. If so, `under` gives the codec for that.
  [[nodiscard]] virtual bool needs_writers_schema() const { return false; }
  [[nodiscard]] virtual CodecPtr under(const Schema& /*other*/, bool /*writes*/) const { return nullptr; }

  /// Its schema's fingerprint.
  [[nodiscard]] std::string layout() const;
};

/// The schema that follows from a described struct.
std::string avro_schema_of(const Type& type);

CodecPtr stored_codec(const Type& type);
CodecPtr json_codec(const Type& type);

/// No schema means the one that follows from the type. Throws SetupError if the two do not fit.
CodecPtr avro_codec(const Type& type, const std::string& schema);

/// With `indexed`, the message follows its place in its .proto file, as a registry's frame asks.
CodecPtr protobuf_codec(const google::protobuf::Message& prototype,
                        google::protobuf::Message* (*message_at)(void*), bool indexed);

/// Puts the schema's id before the body's bytes. Throws SetupError if there is no registry.
CodecPtr framed_codec(CodecPtr body, const TopicUse& use);

template <class T>
class CodecSerde {
 public:
  explicit CodecSerde(CodecPtr codec) : codec_(std::move(codec)) {}

  [[nodiscard]] std::string format() const { return codec_->format(); }
  void write(const T& value, std::string& out) const { codec_->write(&value, out); }

  [[nodiscard]] T read(std::string_view bytes) const {
    T value{};
    codec_->read(bytes, &value);
    return value;
  }

 protected:
  CodecPtr codec_;
};

}  // namespace millrace::detail
