#include "millrace/app/config/java_security.hpp"

#include <absl/strings/ascii.h>

#include <algorithm>
#include <map>
#include <optional>

#include "millrace/app/config/jaas.hpp"
#include "millrace/app/config/key_stores.hpp"

namespace millrace::detail {
namespace {

using Properties = std::vector<Property>;

const std::vector<std::string> java_store_names{
    "ssl.keystore.certificate.chain", "ssl.keystore.key",        "ssl.keystore.location",
    "ssl.keystore.password",          "ssl.keystore.type",       "ssl.truststore.certificates",
    "ssl.truststore.location",        "ssl.truststore.password", "ssl.truststore.type"};

/// The properties of one kind of client, which begin with `prefix`.
class Client {
 public:
  Client(Properties& all, std::string prefix) : all_(all), prefix_(std::move(prefix)) {}

  /// The one that counts, unless it is empty.
  [[nodiscard]] std::optional<Property> find(const std::string& name) const {
    const auto found = std::find_if(all_.rbegin(), all_.rend(),
                                    [&](const Property& each) { return each.name == prefix_ + name; });
    return found == all_.rend() || found->value.empty() ? std::nullopt : std::optional{*found};
  }

  /// Failing its own, that of all clients.
  [[nodiscard]] std::string value(const std::string& name) const {
    auto found = find(name);
    if (!found && !is_registry()) found = Client{all_, ""}.find(name);
    return found ? found->value : "";
  }

  /// Adds a property just before the one that it comes from, so that it has the same precedence.
  void derive(const Property& source, const std::string& name, const std::string& value) {
    const auto at = std::ranges::find_if(
        all_, [&](const Property& each) { return each.place == source.place && each.name == source.name; });
    all_.insert(at, {prefix_ + name, value, source.place, source.precedence});
  }

  void drop(const std::string& name) {
    std::erase_if(all_, [&](const Property& each) { return each.name == prefix_ + name; });
  }

  [[nodiscard]] bool is_registry() const { return prefix_ == "schema.registry."; }

 private:
  Properties& all_;
  std::string prefix_;
};

// A store's type is told by its content, as Java does for its default type.
void translate_stores(Client client) {
  // The registry's settings take PEM text in place of a file.
  const std::string form = client.is_registry() ? ".location" : ".pem";
  auto trusted = client.find("ssl.truststore.certificates");
  if (trusted) {
    client.derive(*trusted, "ssl.ca" + form, inline_certificates(*trusted));
  } else if (trusted = client.find("ssl.truststore.location"); trusted) {
    client.derive(*trusted, "ssl.ca" + form,
                  read_trust_store(*trusted, client.value("ssl.truststore.password")));
  }

  const std::string key_password = client.value("ssl.key.password");
  PemKeys pair;
  auto own = client.find("ssl.keystore.key");
  if (own) {
    const auto chain = client.find("ssl.keystore.certificate.chain");
    if (!chain) own->refuse("needs ssl.keystore.certificate.chain");
    pair = {inline_key(*own, key_password), inline_certificates(*chain)};
  } else if (own = client.find("ssl.keystore.location"); own) {
    pair = read_key_store(*own, client.value("ssl.keystore.password"), key_password);
  } else {
    return;
  }
  client.derive(*own, "ssl.key" + form, pair.key);
  client.derive(*own, "ssl.certificate" + form, pair.chain);
}

void translate_login(Client client) {
  const auto jaas = client.find("sasl.jaas.config");
  if (!jaas) return;
  for (const auto& [name, value] : login_properties(*jaas)) client.derive(*jaas, name, value);
}

void translate_registry_login(Client client) {
  const auto source = client.find("basic.auth.credentials.source");
  if (!source) return;
  const std::string kind = absl::AsciiStrToUpper(source->value);
  if (kind == "SASL_INHERIT") {
    client.derive(*source, "basic.auth.user.info",
                  client.value("sasl.username") + ":" + client.value("sasl.password"));
  } else if (kind != "USER_INFO") {
    source->refuse(
        "must be USER_INFO or SASL_INHERIT; give a URL's user and password as basic.auth.user.info");
  }
}

}  // namespace

void translate_security(Properties& properties) {
  const Client common{properties, ""};
  if (const auto providers = common.find("config.providers"))
    providers->refuse("is not supported: give secrets in the environment, as in MILLRACE_SASL_PASSWORD");
  const auto prefixes = {"", "consumer.", "producer.", "admin.", "schema.registry."};
  for (const char* prefix : prefixes) {
    const Client client{properties, prefix};
    translate_stores(client);
    if (!client.is_registry()) translate_login(client);
  }
  translate_registry_login(common);
  for (const char* prefix : prefixes) {
    for (const std::string& name : java_security_names()) Client{properties, prefix}.drop(name);
  }
  Client{properties, "schema.registry."}.drop("ssl.key.password");
}

std::vector<std::string> java_security_names() {
  std::vector<std::string> names = java_store_names;
  names.insert(names.end(), {"basic.auth.credentials.source", "sasl.jaas.config"});
  return names;
}

}  // namespace millrace::detail
