// usage: formats-peer FORMAT TOPIC URL
// Turns each line `write JSON` into hexadecimal bytes, and each line `read HEX` into JSON.
#include <absl/strings/escaping.h>
#include <google/protobuf/util/json_util.h>

#include <iostream>
#include <millrace/proto/registry/registry.hpp>
#include <millrace/proto/schema_registry.hpp>

#include "../order.hpp"
#include "invoice.pb.h"

using namespace millrace;

namespace {

template <class Message>
struct MessageAsJson {
  static void write(const Message& message, std::string& out) {
    if (!google::protobuf::util::MessageToJsonString(message, &out).ok()) throw Error{"no JSON form"};
  }
  static Message read(std::string_view json) {
    Message message;
    if (!google::protobuf::util::JsonStringToMessage(std::string{json}, &message).ok())
      throw Error{"bad JSON"};
    return message;
  }
};

template <class T, class Text>
void serve(const Serde<T>& chosen, const Text& text, const TopicUse& use) {
  const Serde<T> serde = chosen.on_topic(use);
  for (std::string verb, rest; std::cin >> verb && std::getline(std::cin >> std::ws, rest);) {
    std::string out;
    try {
      if (verb == "write") {
        serde.write(text.read(rest), out);
        out = absl::BytesToHexString(out);
      } else {
        text.write(serde.read(absl::HexStringToBytes(rest)), out);
      }
    } catch (const Unavailable& error) {
      out = std::string{"unavailable: "} + error.what();
    } catch (const FormatError& error) {
      out = std::string{"bad: "} + error.what();
    }
    std::cout << out << '\n';
  }
}

}  // namespace

int main(int argc, char** argv) {
  using shop::Order;
  const std::vector<std::string> words{argv, argv + argc};
  const std::string& format = words.at(1);
  const TopicUse use{.registry = detail::open_http_registry(
                         {.url = words.at(3), .missing_schema_grace = std::chrono::seconds{2}}),
                     .topic = words.at(2),
                     .patience = std::chrono::seconds{60}};
  const Avsc avsc = Avsc::from_file(FORMATS_DIR "/order.avsc");
  const std::map<std::string, Serde<Order>> serdes{{"avro", RegistryAvroSerde<Order>{}},
                                                   {"avsc", RegistryAvroSerde<Order>{avsc}},
                                                   {"bare-avsc", AvroSerde<Order>{avsc}},
                                                   {"json", RegistryJsonSerde<Order>{}}};
  if (format == "item") {
    serve<shop::Invoice::Item>(RegistryProtobufSerde<shop::Invoice::Item>{},
                               MessageAsJson<shop::Invoice::Item>{}, use);
  } else if (format == "receipt") {
    serve<shop::Receipt>(RegistryProtobufSerde<shop::Receipt>{}, MessageAsJson<shop::Receipt>{}, use);
  } else {
    serve(serdes.at(format), JsonSerde<Order>{}, use);
  }
}
