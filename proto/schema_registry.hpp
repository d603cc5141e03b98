#pragma once

#include "millrace/proto/avro.hpp"

// Serdes whose bytes in users' topics are framed with the id of their schema in the node's registry. Only the
// serde that `on_topic` returns has the frame: stores and repartition topics hold no ids.
namespace millrace {
namespace detail {

template <class T>
class RegistrySerde : public CodecSerde<T> {
 public:
  RegistrySerde(CodecSerde<T> stored, CodecPtr body)
      : CodecSerde<T>(std::move(stored)), body_(std::move(body)) {}

  /// Throws SetupError if the node has no registry.
  [[nodiscard]] CodecSerde<T> on_topic(const TopicUse& use) const {
    return CodecSerde<T>{framed_codec(body_, use)};
  }
  [[nodiscard]] std::string layout() const { return "framed " + body_->layout(); }

  [[nodiscard]] static auto text()
    requires Described<T>
  {
    return StructSerde<T>::text();
  }

 private:
  CodecPtr body_;
};

}  // namespace detail

/// Reads what was written under any schema that resolves to the struct.
template <Described T>
class RegistryAvroSerde : public detail::RegistrySerde<T> {
 public:
  RegistryAvroSerde() : RegistryAvroSerde(Avsc{}) {}

  /// Throws SetupError, naming the field, if the struct does not fit the schema.
  explicit RegistryAvroSerde(const Avsc& schema)
      : RegistryAvroSerde::RegistrySerde(detail::StructSerde<T>::stored(),
                                         detail::avro_codec(detail::type_of<T>(), schema.text)) {}
};

/// Registers the JSON Schema that follows from the struct.
template <Described T>
class RegistryJsonSerde : public detail::RegistrySerde<T> {
 public:
  RegistryJsonSerde()
      : RegistryJsonSerde::RegistrySerde(detail::StructSerde<T>::stored(),
                                         detail::json_codec(detail::type_of<T>())) {}
};

/// Registers the message's .proto file, with those that it imports as references.
template <std::derived_from<google::protobuf::Message> T>
class RegistryProtobufSerde : public detail::RegistrySerde<T> {
 public:
  RegistryProtobufSerde()
      : RegistryProtobufSerde::RegistrySerde(detail::CodecSerde<T>{codec(false)}, codec(true)) {}

 private:
  static detail::CodecPtr codec(bool indexed) {
    const auto message_at = [](void* value) -> google::protobuf::Message* { return static_cast<T*>(value); };
    return detail::protobuf_codec(T::default_instance(), message_at, indexed);
  }
};

}  // namespace millrace
