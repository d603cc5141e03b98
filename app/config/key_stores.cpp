#include "millrace/app/config/key_stores.hpp"

#include <absl/cleanup/cleanup.h>
#include <absl/strings/ascii.h>
#include <absl/strings/str_cat.h>
#include <absl/strings/str_split.h>
#include <openssl/err.h>
#include <openssl/pem.h>
#include <openssl/pkcs12.h>

#include <memory>

namespace millrace::detail {
namespace {

template <class T>
using Held = std::unique_ptr<T, void (*)(T*)>;

Held<BIO> reader_of(const std::string& bytes) {
  return {BIO_new_mem_buf(bytes.data(), static_cast<int>(bytes.size())), BIO_free_all};
}

template <class Write>
std::string written(Write write) {
  const Held<BIO> out{BIO_new(BIO_s_mem()), BIO_free_all};
  write(out.get());
  char* data = nullptr;
  const long size = BIO_get_mem_data(out.get(), &data);
  return {data, static_cast<std::size_t>(size)};
}

std::string pem_of(X509* certificate) {
  if (certificate == nullptr) return {};
  return written([&](BIO* out) { PEM_write_bio_X509(out, certificate); });
}

std::string pem_of(EVP_PKEY* key) {
  if (key == nullptr) return {};
  return written(
      [&](BIO* out) { PEM_write_bio_PrivateKey(out, key, nullptr, nullptr, 0, nullptr, nullptr); });
}

// A password is always passed, or OpenSSL would ask for one on the terminal.
PemKeys from_pem(const std::string& text, std::string password) {
  PemKeys pair;
  const Held<BIO> in = reader_of(text);
  while (const Held<X509> next{PEM_read_bio_X509(in.get(), nullptr, nullptr, password.data()), X509_free})
    pair.chain += pem_of(next.get());
  const Held<EVP_PKEY> key{PEM_read_bio_PrivateKey(reader_of(text).get(), nullptr, nullptr, password.data()),
                           EVP_PKEY_free};
  pair.key = pem_of(key.get());
  ERR_clear_error();
  return pair;
}

PemKeys from_pkcs12(const Property& location, const std::string& bytes, const std::string& password) {
  const Held<PKCS12> store{d2i_PKCS12_bio(reader_of(bytes).get(), nullptr), PKCS12_free};
  EVP_PKEY* key = nullptr;
  X509* own = nullptr;
  STACK_OF(X509)* others = nullptr;
  const absl::Cleanup release = [&] {
    EVP_PKEY_free(key);
    X509_free(own);
    sk_X509_pop_free(others, X509_free);
    ERR_clear_error();
  };
  if (!store) location.refuse("names a file that is neither PEM nor PKCS12");
  if (PKCS12_parse(store.get(), password.c_str(), &key, &own, &others) != 1) {
    location.refuse(PKCS12_verify_mac(store.get(), password.c_str(), -1) == 1
                        ? "names a store with a cipher that OpenSSL no longer takes: copy it with a present "
                          "keytool -importkeystore"
                        : "names a store whose password is wrong or missing");
  }
  PemKeys pair{pem_of(key), pem_of(own)};
  for (int i = 0; i < sk_X509_num(others); ++i) pair.chain += pem_of(sk_X509_value(others, i));
  return pair;
}

std::string with_line_ends(const std::string& text) {
  std::string pem;
  bool in_body = false;
  for (const absl::string_view part : absl::StrSplit(text, "-----")) {
    std::string piece{part};
    if (piece.starts_with("BEGIN ") || piece.starts_with("END ")) {
      absl::StrAppend(&pem, "-----", piece, "-----\n");
    } else if (in_body) {
      std::erase_if(piece, absl::ascii_isspace);
      for (const absl::string_view line : absl::StrSplit(piece, absl::ByLength(64)))
        absl::StrAppend(&pem, line, "\n");
    }
    in_body = piece.starts_with("BEGIN ");
  }
  return pem;
}

PemKeys read_store(const Property& location, const std::string& password, const std::string& key_password) {
  const std::string bytes = read_small_file(location.value);
  if (bytes.starts_with("\xFE\xED\xFE\xED") || bytes.starts_with("\xCE\xCE\xCE\xCE")) {
    location.refuse(
        "names a JKS store, which only Java reads. Convert it: keytool -importkeystore -srckeystore " +
        location.value + " -destkeystore NEW.p12 -deststoretype PKCS12");
  }
  if (bytes.contains("-----BEGIN ")) return from_pem(read_text_file(location.value), key_password);
  return from_pkcs12(location, bytes, password);
}

std::string chain_in(const PemKeys& pair, const Property& source) {
  if (pair.chain.empty()) source.refuse("has no certificate");
  return pair.chain;
}

std::string key_in(const PemKeys& pair, const Property& source) {
  if (pair.key.empty()) source.refuse("has no private key, or ssl.key.password does not open it");
  return pair.key;
}

}  // namespace

std::string read_trust_store(const Property& location, const std::string& password) {
  return chain_in(read_store(location, password, ""), location);
}

PemKeys read_key_store(const Property& location, const std::string& password,
                       const std::string& key_password) {
  const PemKeys pair = read_store(location, password, key_password);
  return {key_in(pair, location), chain_in(pair, location)};
}

std::string inline_certificates(const Property& property) {
  return chain_in(from_pem(with_line_ends(property.value), ""), property);
}

std::string inline_key(const Property& property, const std::string& password) {
  return key_in(from_pem(with_line_ends(property.value), password), property);
}

}  // namespace millrace::detail
