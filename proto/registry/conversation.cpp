#include "millrace/proto/registry/conversation.hpp"

#include <fmt/format.h>

#include <utility>
#include <vector>

#include "millrace/proto/errors.hpp"
#include "millrace/proto/structs/json_text.hpp"

namespace millrace::detail {
namespace {

constexpr std::int64_t subject_not_found = 40401;
constexpr std::int64_t schema_not_found = 40403;
constexpr std::size_t longest_reason = 1000;

std::string path_of(const std::string& subject) { return "/subjects/" + url_escaped(subject); }

}  // namespace

template <class Wanted>
Wanted Conversation::member(Json reply, const char* name) const {
  Wanted found{};
  if (reply[name].get(found) == simdjson::SUCCESS) return found;
  throw Unavailable{fmt::format(
      R"({} does not answer as a registry does: "{}" is missing or of another type)", server_.title, name)};
}

std::int32_t Conversation::id_in(Json reply) const {
  const auto id = member<std::int64_t>(reply, "id");
  if (std::in_range<std::int32_t>(id)) return static_cast<std::int32_t>(id);
  throw Unavailable{
      fmt::format("{} gives the id {}, which does not fit a record's four bytes", server_.title, id)};
}

Schema Conversation::by_id(std::int32_t id) {
  const auto reply = ask(fmt::format("/schemas/ids/{}", id));
  if (!reply) throw FormatError{fmt::format("{} has no schema with the id {}", server_.title, id)};
  Schema schema = resolved(*reply);
  schema.id = id;
  return schema;
}

Schema Conversation::latest(const std::string& subject) {
  const auto reply = ask(path_of(subject) + "/versions/latest");
  if (!reply) throw FormatError{fmt::format("{} has no subject '{}'", server_.title, subject)};
  return by_id(id_in(*reply));
}

Schema Conversation::writer_for(Schema wanted, const TopicUse& use) {
  const std::string request = request_for(wanted);
  if (!use.imitator.empty()) {
    const std::string subject = path_of(use.subject());
    auto known = ask(subject, request);
    if (!known) known = ask(subject + "/versions/latest");
    try {
      if (known) return by_id(id_in(*known));
    } catch (const FormatError& error) {
      // The registry has just named this id, so the record in hand is not to blame.
      throw Unavailable{error.what()};
    }
  }
  // With no producer to imitate yet, the schema gets the id that a producer of the same schema would.
  const std::string subject = use.imitator.empty() ? use.subject() : use.imitator + "-key";
  wanted.id = id_in(enrol(subject, request));
  return wanted;
}

std::optional<Json> Conversation::ask(const std::string& path, const std::string& body) {
  const HttpReply reply = server_.call(path, body);
  Json json;
  try {
    json = parse_json(parser_, reply.body);
  } catch (const FormatError& error) {
    fail(path, reply, error.what());
  }
  if (reply.status == 200) return json;
  // A 404 may also come from a proxy, and such a code from a registry that is failing.
  if (std::int64_t code = 0; reply.status == 404 && json["error_code"].get(code) == simdjson::SUCCESS &&
                             code >= subject_not_found && code <= schema_not_found)
    return std::nullopt;
  std::string_view message;
  fail(path, reply,
       json["message"].get(message) == simdjson::SUCCESS ? message : "its reply gives no reason");
}

void Conversation::fail(const std::string& path, const HttpReply& reply, std::string_view message) const {
  std::string why{message.substr(0, longest_reason)};
  if (reply.status == 401) why = "it does not accept this user and password";
  if (reply.status == 403) why = "it does not accept this user and password, or the user may not do this";
  if (!reply.redirect.empty()) {
    // A login page's query may hold a token.
    why = fmt::format("it redirects to {}, which is not followed: give the registry's own URL",
                      reply.redirect.substr(0, std::min(reply.redirect.find('?'), longest_reason)));
  }
  throw Unavailable{fmt::format("{} answers {} to {}: {}", server_.title, reply.status, path, why)};
}

Json Conversation::enrol(const std::string& subject, const std::string& request, bool with_version) {
  // Looking first lets a user who may only read go on.
  auto known = ask(path_of(subject), request);
  if (!known && server_.auto_register) {
    known = ask(path_of(subject) + "/versions", request);
    if (with_version) known = ask(path_of(subject), request);
  }
  if (known) return *known;
  throw Unavailable{fmt::format("{} does not have this program's schema under the subject '{}'{}",
                                server_.title, subject,
                                server_.auto_register ? "" : ", and auto.register.schemas is false")};
}

std::string Conversation::request_for(const Schema& schema) {
  std::vector<std::string> references;
  for (const Schema& each : schema.references) {
    if (!versions_.contains(each.name))
      versions_[each.name] = member<std::int64_t>(enrol(each.name, request_for(each), true), "version");
    references.push_back(fmt::format(R"({{"name":{0},"subject":{0},"version":{1}}})", json_string(each.name),
                                     versions_[each.name]));
  }
  return fmt::format(R"({{"schemaType":"{}","schema":{},"references":[{}]}})", schema.type,
                     json_string(schema.text), fmt::join(references, ","));
}

Schema Conversation::resolved(Json reply) {
  Schema schema{"AVRO", std::string{member<std::string_view>(reply, "schema")}};
  if (std::string_view type; reply["schemaType"].get(type) == simdjson::SUCCESS) schema.type = type;
  text_bytes_ += schema.text.size();

  std::vector<std::pair<std::string, std::string>> references;
  if (simdjson::dom::array listed; reply["references"].get(listed) == simdjson::SUCCESS) {
    for (const Json each : listed) {
      // Records outlive the soft deletion of their schemas.
      references.emplace_back(member<std::string_view>(each, "name"),
                              fmt::format("{}/versions/{}?deleted=true",
                                          path_of(std::string{member<std::string_view>(each, "subject")}),
                                          member<std::int64_t>(each, "version")));
      text_bytes_ += references.back().first.size() + references.back().second.size();
    }
  }
  if (text_bytes_ > largest_document)
    throw Unavailable{server_.title + " has a schema that is over 16 MiB with its references"};
  for (const auto& [name, path] : references) {
    if (!followed_.emplace(name, path).second) continue;
    if (followed_.size() > most_references)
      throw Unavailable{
          fmt::format("{} has a schema with over {} references", server_.title, most_references)};
    const auto found = ask(path);
    if (!found) throw Unavailable{fmt::format("{} lacks {}, which a schema refers to", server_.title, path)};
    schema.references.emplace_back(resolved(*found)).name = name;
  }
  return schema;
}

}  // namespace millrace::detail
