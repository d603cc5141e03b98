// What people write to set a program up.
#include <absl/strings/str_replace.h>
#include <fmt/core.h>
#include <openssl/pem.h>
#include <openssl/pkcs12.h>

#include <memory>

#include "millrace/app/command/application/target.hpp"
#include "millrace/app/config/fields.hpp"
#include "millrace/app/config/jaas.hpp"
#include "millrace/app/config/java_names.hpp"
#include "millrace/app/config/key_stores.hpp"
#include "millrace/app/config/suggestion.hpp"
#include "millrace/app/pipelines/properties.hpp"
#include "millrace/cluster/endpoint.hpp"
#include "tests/fuzz/target.hpp"

namespace millrace::fuzz {
namespace {

using namespace detail;
using namespace std::string_literals;

Property property_of(std::string_view value) { return {"name", std::string{value}, "place"}; }

std::string escaped(std::string_view text) {
  std::string out;
  for (const char letter : text) {
    if (const auto byte = static_cast<unsigned char>(letter); byte < 0x80) {
      out += fmt::format("\\u{:04x}", byte);
    } else {
      out += letter;
    }
  }
  return out;
}

bool properties(std::string_view input) {
  std::vector<Property> read;
  if (!accepts<SetupError>([&] { read = read_properties(file_with(input)); })) return false;
  std::string text = "\n";
  for (const Property& property : read)
    text += escaped(property.name) + "=" + escaped(property.value) + "\r\n";
  const std::vector<Property> again = read_properties(file_with(text));
  require(again.size() == read.size(), "each property is one line");
  for (std::size_t index = 0; index < read.size(); ++index) {
    require(again[index].name == read[index].name && again[index].value == read[index].value,
            "an escaped property is read as it was");
    accepts<SetupError>([&] { translate_name(read[index]); });
    nearest_name(read[index].name, {"bootstrap.servers", "state.dir"});
  }
  return true;
}

bool jaas(std::string_view input) {
  const std::string password = absl::StrReplaceAll(std::string{input}, {{"\\", "\\\\"}, {"\"", "\\\""}});
  const auto login =
      login_properties(property_of("a.PlainLoginModule required username=u password=\"" + password + "\";"));
  require_same(login.at("sasl.password"), input, "a password is taken as it is");
  return accepts<SetupError>([&] { login_properties(property_of(input)); });
}

template <class T>
using Owned = std::unique_ptr<T, void (*)(T*)>;

/// As PEM and as PKCS12.
std::vector<std::string> key_stores() {
  const std::array<unsigned char, 32> secret{1};
  const Owned<EVP_PKEY> key{
      EVP_PKEY_new_raw_private_key(EVP_PKEY_ED25519, nullptr, secret.data(), secret.size()), EVP_PKEY_free};
  const Owned<X509> certificate{X509_new(), X509_free};
  ASN1_TIME_set(X509_getm_notBefore(certificate.get()), 0);
  ASN1_TIME_set(X509_getm_notAfter(certificate.get()), 1);
  X509_set_pubkey(certificate.get(), key.get());
  X509_sign(certificate.get(), key.get(), nullptr);
  // Without ciphers or a checksum, which would be salted at random and stop every mutation.
  const Owned<PKCS12> store{PKCS12_create("", "a", key.get(), certificate.get(), nullptr, -1, -1, 1, -1, 0),
                            PKCS12_free};
  const Owned<BIO> out{BIO_new(BIO_s_mem()), BIO_free_all};
  const auto take = [&] {
    std::string bytes(BIO_ctrl_pending(out.get()), 0);
    BIO_read(out.get(), bytes.data(), static_cast<int>(bytes.size()));
    return bytes;
  };
  PEM_write_bio_X509(out.get(), certificate.get());
  PEM_write_bio_PrivateKey(out.get(), key.get(), nullptr, nullptr, 0, nullptr, nullptr);
  const std::string pem = take();
  i2d_PKCS12_bio(out.get(), store.get());
  return {pem, take()};
}

bool key_store(std::string_view input) {
  accepts<SetupError>([&] { inline_certificates(property_of(input)); });
  PemKeys keys;
  if (!accepts<SetupError>([&] { keys = read_key_store(property_of(file_with(input)), "", ""); }))
    return false;
  require_same(inline_key(property_of(absl::StrReplaceAll(keys.key, {{"\n", " "}})), ""), keys.key,
               "a key on one line is the same key");
  return true;
}

/// Each kind of value that a setting or an option takes.
bool setting_value(std::string_view input) {
  const Property property = property_of(input);
  std::size_t size = 0;
  std::chrono::milliseconds span{};
  std::int32_t count = 0;
  Timestamp time = 0;
  int readers = 0;
  for (const SettingField& each : {field::size(size), field::span(span), field::count(count)})
    readers += accepts<SetupError>([&] { each.take(property); }) ? 1 : 0;
  readers += accepts<SetupError>([&] { command::parse_word(property.value, span); }) ? 1 : 0;
  readers += accepts<SetupError>([&] { time = command::parse_time(property.value); }) ? 1 : 0;
  require(size <= std::size_t{1} << 50 && span.count() >= 0 && count >= 0 && time >= 0,
          "a value is in range");
  return readers > 0;
}

bool endpoint(std::string_view input) {
  Endpoint one;
  if (!accepts<SetupError>([&] { one = Endpoint::parse(std::string{input}); })) return false;
  if (one.host.find_first_of("[]") != std::string::npos) return true;
  const Endpoint other = Endpoint::parse(one.text());
  require(one.host == other.host && one.port == other.port, "an address is read as it is written");
  return true;
}

/// A definition and its deployment properties.
bool pipeline(std::string_view input) {
  pipelines::Definition definition;
  if (!accepts<SetupError>([&] { definition = pipelines::parse_definition(std::string{take_part(input)}); }))
    return false;
  require(!definition.steps.empty(), "a stream has a step");
  for (const pipelines::Step& step : definition.steps) {
    accepts<SetupError>([&] { definition.refuse(step.at, "here"); });
    for (const pipelines::StepOption& option : step.options) {
      const std::string quoted = "a --b='" + absl::StrReplaceAll(option.value, {{"'", "''"}}) + "'";
      require_same(pipelines::parse_definition(quoted).steps.at(0).options.at(0).value, option.value,
                   "a value in quotes is taken as it is");
    }
  }
  return accepts<SetupError>([&] {
    pipelines::Properties given;
    if (!input.empty()) pipelines::add_properties(given, std::string{input});
    require(pipelines::settle(definition, given).size() == definition.steps.size(), "each step is settled");
  });
}

}  // namespace

Targets setting_targets() {
  return {
      {"properties",
       properties,
       {"\xEF\xBB\xBF# note\r\nbootstrap.servers = a:1,\\\n  b:2\nkey\\ "
        "one:\\u00e9\\t\n!x\nconsumer.auto.offset.reset none"}},
      {"jaas",
       jaas,
       {R"(org.a.ScramLoginModule required username="u" password='p\'w';)",
        "a.OAuthBearerLoginModule required clientId=i extension_a=b;",
        "a.Krb5LoginModule required keyTab=k"}},
      {"key_store", key_store, key_stores()},
      {"setting_value", setting_value, {"512 MiB", "1h30m", "1000", "2h ago", "2026-03-01T14:30:00.5Z"}},
      {"endpoint", endpoint, {"127.0.0.1:7000", "[::1]:7000", "host"}},
      {"pipeline",
       pipeline,
       {R"(http --port=9100 | one: count --a='b c''d' --bind=in=t --e=f"|"g > :out)"s + divider +
            "app.one.x=1,2,deployer.*.count=3",
        ":a > :b", "a || b"}},
  };
}

}  // namespace millrace::fuzz
