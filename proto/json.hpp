#pragma once

#include "millrace/proto/structs/codec.hpp"
#include "millrace/proto/structs/describe.hpp"

namespace millrace {
namespace detail {

/// A described struct in users' topics, with the stored form everywhere else.
template <Described T>
class StructSerde : public CodecSerde<T> {
 public:
  using CodecSerde<T>::CodecSerde;

  [[nodiscard]] CodecSerde<T> on_topic(const TopicUse& /*use*/) const { return CodecSerde<T>{this->codec_}; }
  [[nodiscard]] static CodecSerde<T> stored() { return CodecSerde<T>{stored_codec(type_of<T>())}; }
  [[nodiscard]] static CodecSerde<T> text() { return CodecSerde<T>{json()}; }
  [[nodiscard]] std::string layout() const { return this->codec_->layout(); }

 protected:
  static CodecPtr json() {
    static const CodecPtr codec = json_codec(type_of<T>());
    return codec;
  }
};

}  // namespace detail

/// A described struct as a JSON object. `read` throws FormatError, naming the field that is wrong.
template <Described T>
class JsonSerde : public detail::StructSerde<T> {
 public:
  JsonSerde() : JsonSerde::StructSerde(JsonSerde::json()) {}
};

template <Described T>
struct DefaultSerde<T> : JsonSerde<T> {};

}  // namespace millrace
