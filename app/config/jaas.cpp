#include "millrace/app/config/jaas.hpp"

#include <absl/strings/ascii.h>
#include <absl/strings/strip.h>

namespace millrace::detail {
namespace {

using Options = std::map<std::string, std::string>;

/// Reads `MODULE FLAG NAME=VALUE ... ;`.
class JaasReader {
 public:
  explicit JaasReader(const Property& jaas) : jaas_(jaas), rest_(jaas.value) {}

  /// A bare word, or text in either kind of quotes.
  std::string word() {
    if (skip("\"")) return quoted('"');
    if (skip("'")) return quoted('\'');
    const absl::string_view bare = rest_.substr(0, rest_.find_first_of("=; \t\r\n"));
    if (bare.empty()) refuse();
    rest_.remove_prefix(bare.size());
    return std::string{bare};
  }

  Options options() {
    Options found;
    while (!skip(";") && !rest_.empty()) {
      const std::string name = word();
      if (!skip("=")) refuse();
      found[name] = word();
    }
    if (!absl::StripAsciiWhitespace(rest_).empty()) refuse();
    return found;
  }

 private:
  [[noreturn]] void refuse() const {
    jaas_.refuse(R"(must be one entry such as: ...PlainLoginModule required username="..." password="...";)");
  }

  bool skip(absl::string_view mark) {
    rest_ = absl::StripLeadingAsciiWhitespace(rest_);
    return absl::ConsumePrefix(&rest_, mark);
  }

  std::string quoted(char quote) {
    std::string text;
    for (; !rest_.empty() && rest_[0] != quote; rest_.remove_prefix(1)) {
      if (rest_[0] == '\\' && rest_.size() > 1) rest_.remove_prefix(1);
      text += rest_[0];
    }
    if (rest_.empty()) refuse();
    rest_.remove_prefix(1);
    return text;
  }

  const Property& jaas_;
  absl::string_view rest_;
};

Options renamed(const Options& options, const Options& names) {
  Options properties;
  for (const auto& [theirs, ours] : names) {
    if (const auto found = options.find(theirs); found != options.end()) properties[ours] = found->second;
  }
  return properties;
}

Options oauth_properties(const Options& options) {
  constexpr std::string_view extension = "extension_";
  Options properties = renamed(options, {{"clientId", "sasl.oauthbearer.client.id"},
                                         {"clientSecret", "sasl.oauthbearer.client.secret"},
                                         {"scope", "sasl.oauthbearer.scope"}});
  properties["sasl.oauthbearer.method"] = "oidc";
  for (const auto& [name, value] : options) {
    if (!name.starts_with(extension)) continue;
    std::string& list = properties["sasl.oauthbearer.extensions"];
    list.append(list.empty() ? "" : ",").append(name, extension.size()).append("=").append(value);
  }
  return properties;
}

}  // namespace

Options login_properties(const Property& jaas) {
  JaasReader reader{jaas};
  const std::string module = reader.word();
  reader.word();  // such as "required", which matters only among several modules
  const Options options = reader.options();
  if (module.ends_with(".OAuthBearerLoginModule")) return oauth_properties(options);
  if (module.ends_with(".Krb5LoginModule")) {
    return renamed(options, {{"keyTab", "sasl.kerberos.keytab"},
                             {"principal", "sasl.kerberos.principal"},
                             {"serviceName", "sasl.kerberos.service.name"}});
  }
  if (!module.ends_with(".PlainLoginModule") && !module.ends_with(".ScramLoginModule"))
    jaas.refuse("names a login module other than those for PLAIN, SCRAM, OAUTHBEARER and Kerberos");
  if (options.contains("tokenauth"))
    jaas.refuse("uses a delegation token, which librdkafka does not support");
  if (!options.contains("username") || !options.contains("password"))
    jaas.refuse("needs a username and a password");
  return renamed(options, {{"username", "sasl.username"}, {"password", "sasl.password"}});
}

}  // namespace millrace::detail
