#pragma once

#include <cstdint>
#include <functional>
#include <map>
#include <optional>
#include <set>
#include <string>

#include "millrace/proto/http_call.hpp"
#include "millrace/proto/registry/registry.hpp"
#include "millrace/proto/structs/json_document.hpp"

namespace millrace::detail {

struct RegistryServer {
  /// For messages. It holds no password.
  std::string title;
  /// A POST if there is a body. Throws Unavailable if no reply comes.
  std::function<HttpReply(const std::string& path, const std::string& body)> call;
  bool auto_register = true;
};

/// The calls of Confluent's REST API that answer one of SchemaRegistry's questions. They block, and throw as
/// it does.
class Conversation {
 public:
  explicit Conversation(const RegistryServer& server) : server_(server) {}

  Schema by_id(std::int32_t id);
  Schema latest(const std::string& subject);
  Schema writer_for(Schema wanted, const TopicUse& use);

 private:
  /// Empty if the registry itself says that it has no such thing. Valid until the next call.
  std::optional<Json> ask(const std::string& path, const std::string& body = {});
  [[noreturn]] void fail(const std::string& path, const HttpReply& reply, std::string_view message) const;
  template <class Wanted>
  Wanted member(Json reply, const char* name) const;
  [[nodiscard]] std::int32_t id_in(Json reply) const;

  /// The schema's id and, if `with_version`, its version under the subject.
  Json enrol(const std::string& subject, const std::string& request, bool with_version = false);
  std::string request_for(const Schema& schema);
  Schema resolved(Json reply);

  const RegistryServer& server_;
  simdjson::dom::parser parser_;
  /// Of the references that have been enrolled, by name.
  std::map<std::string, std::int64_t> versions_;
  /// Names and paths.
  std::set<std::pair<std::string, std::string>> followed_;
  std::size_t text_bytes_ = 0;
};

}  // namespace millrace::detail
