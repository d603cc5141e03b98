#include "millrace/cluster/certificates.hpp"

#include <fcntl.h>
#include <fmt/format.h>
#include <openssl/err.h>
#include <openssl/pem.h>
#include <openssl/ssl.h>
#include <openssl/x509v3.h>

#include <cstring>
#include <filesystem>
#include <memory>
#include <string_view>
#include <utility>
#include <vector>

#include "millrace/proto/errors.hpp"

namespace millrace::detail {
namespace {

template <class T>
using OpenSslPtr = std::unique_ptr<T, void (*)(T*)>;

void require(bool done, const std::string& what) {
  if (done) return;
  const auto code = ERR_get_error();
  const char* reason =
      ERR_SYSTEM_ERROR(code) ? std::strerror(ERR_GET_REASON(code)) : ERR_reason_error_string(code);
  ERR_clear_error();
  throw SetupError{fmt::format("can't {}: {}", what, reason != nullptr ? reason : "OpenSSL gives no reason")};
}

struct Identity {
  OpenSslPtr<EVP_PKEY> key{EVP_EC_gen("P-256"), EVP_PKEY_free};
  OpenSslPtr<X509> certificate{X509_new(), X509_free};
};

/// Each extension's NID, and its value in the syntax of x509v3_config(5).
using CertificateExtensions = std::vector<std::pair<int, std::string>>;

/// Without an issuer, it is an authority that signs itself.
Identity make_identity(const std::string& name, const Identity* issuer, CertificateExtensions extensions) {
  constexpr long day = 24 * 60 * 60;
  Identity made;
  require(made.key && made.certificate, "make a key");
  const Identity& signer = issuer != nullptr ? *issuer : made;
  X509* certificate = made.certificate.get();
  X509_set_version(certificate, X509_VERSION_3);
  // Browsers reject two certificates with the same issuer name and serial number.
  const OpenSslPtr<BIGNUM> serial{BN_new(), BN_free};
  require(serial && BN_rand(serial.get(), 127, BN_RAND_TOP_ONE, BN_RAND_BOTTOM_ANY) == 1 &&
              BN_to_ASN1_INTEGER(serial.get(), X509_get_serialNumber(certificate)) != nullptr,
          "make a serial number");
  X509_gmtime_adj(X509_getm_notBefore(certificate), -day);
  X509_gmtime_adj(X509_getm_notAfter(certificate), 3650 * day);
  X509_NAME_add_entry_by_txt(X509_get_subject_name(certificate), "CN", MBSTRING_ASC,
                             reinterpret_cast<const unsigned char*>(name.c_str()), -1, -1, 0);
  X509_set_issuer_name(certificate, X509_get_subject_name(signer.certificate.get()));
  X509_set_pubkey(certificate, made.key.get());
  X509V3_CTX context{};
  X509V3_set_ctx(&context, signer.certificate.get(), certificate, nullptr, nullptr, 0);
  extensions.emplace_back(NID_subject_key_identifier, "hash");
  for (const auto& [nid, value] : extensions) {
    const OpenSslPtr<X509_EXTENSION> extension{X509V3_EXT_conf_nid(nullptr, &context, nid, value.c_str()),
                                               X509_EXTENSION_free};
    require(extension && X509_add_ext(certificate, extension.get(), -1) == 1,
            fmt::format("add the certificate extension '{}'", value));
  }
  require(X509_sign(certificate, signer.key.get(), EVP_sha256()) > 0, "sign a certificate");
  return made;
}

/// Unlike a host name check, this is case-sensitive, as application ids are, and accepts no wildcard.
bool has_exact_dns_name(const X509* certificate, std::string_view expected) {
  const OpenSslPtr<GENERAL_NAMES> names{
      static_cast<GENERAL_NAMES*>(X509_get_ext_d2i(certificate, NID_subject_alt_name, nullptr, nullptr)),
      GENERAL_NAMES_free};
  for (int index = 0; names && index < sk_GENERAL_NAME_num(names.get()); ++index) {
    int type = 0;
    const void* value = GENERAL_NAME_get0_value(sk_GENERAL_NAME_value(names.get(), index), &type);
    if (type != GEN_DNS) continue;
    const auto* text = static_cast<const ASN1_STRING*>(value);
    if (expected == std::string_view(reinterpret_cast<const char*>(ASN1_STRING_get0_data(text)),
                                     ASN1_STRING_length(text)))
      return true;
  }
  return false;
}

/// An OpenSSL context, and the data that its verification callback reads.
struct NodeTlsState {
  OpenSslPtr<SSL_CTX> context{SSL_CTX_new(TLS_method()), SSL_CTX_free};
  std::string expected_name;
  std::function<void(const std::string& warning)> on_rejected;
};

int verify_node_certificate(X509_STORE_CTX* store, void* argument) {
  if (X509_verify_cert(store) != 1) return 0;
  const auto& state = *static_cast<const NodeTlsState*>(argument);
  const X509* peer = X509_STORE_CTX_get0_cert(store);
  // A peer with this node's certificate has this node's private key, so no name could distinguish the two.
  if (has_exact_dns_name(peer, state.expected_name) ||
      X509_cmp(peer, SSL_CTX_get0_certificate(state.context.get())) == 0)
    return 1;
  state.on_rejected(
      fmt::format("a connection between nodes was rejected: the peer's certificate lacks the subject "
                  "alternative name DNS:{}. If the peer is a node, reissue its certificate with that name",
                  state.expected_name));
  X509_STORE_CTX_set_error(store, X509_V_ERR_HOSTNAME_MISMATCH);
  return 0;
}

OpenSslPtr<BIO> create_file(const std::string& path, mode_t mode) {
  const int descriptor = open(path.c_str(), O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, mode);
  if (descriptor < 0) throw SetupError{fmt::format("can't make '{}': {}", path, std::strerror(errno))};
  return {BIO_new_fd(descriptor, BIO_CLOSE), BIO_free_all};
}

}  // namespace

std::string get_node_certificate_name(const std::string& application_id) {
  return application_id + ".millrace.internal";
}

TlsContext CertificateFiles::load(const std::string& application_id,
                                  std::function<void(const std::string& warning)> on_rejected) const {
  const auto state = std::make_shared<NodeTlsState>();
  state->expected_name = get_node_certificate_name(application_id);
  state->on_rejected = std::move(on_rejected);
  TlsContext context{state, state->context.get()};
  require(context != nullptr, "start TLS");
  // An encrypted key fails, instead of asking for its password on the terminal.
  SSL_CTX_set_default_passwd_cb(context.get(), [](char*, int, int, void*) { return 0; });
  require(SSL_CTX_load_verify_locations(context.get(), authority.c_str(), nullptr) == 1,
          "read the authority '" + authority + "'");
  require(SSL_CTX_use_certificate_chain_file(context.get(), certificate.c_str()) == 1,
          "read the certificate '" + certificate + "'");
  require(SSL_CTX_use_PrivateKey_file(context.get(), key.c_str(), SSL_FILETYPE_PEM) == 1,
          "use the key '" + key + "'");
  require(SSL_CTX_build_cert_chain(context.get(), SSL_BUILD_CHAIN_FLAG_UNTRUSTED) == 1,
          fmt::format("verify '{}' against '{}'", certificate, authority));
  SSL_CTX_set_verify(context.get(), SSL_VERIFY_PEER | SSL_VERIFY_FAIL_IF_NO_PEER_CERT, nullptr);
  SSL_CTX_set_cert_verify_callback(context.get(), verify_node_certificate, state.get());
  SSL_CTX_set_min_proto_version(context.get(), TLS1_3_VERSION);
  SSL_CTX_set_num_tickets(context.get(), 0);
  SSL_CTX_set_mode(context.get(), SSL_MODE_ENABLE_PARTIAL_WRITE | SSL_MODE_ACCEPT_MOVING_WRITE_BUFFER);
  return context;
}

void make_certificates(const std::string& directory, const std::string& application_id) {
  const CertificateFiles files{directory};
  for (const std::string& path : {files.authority, files.certificate, files.key}) {
    if (std::filesystem::exists(path)) throw SetupError{"'" + path + "' exists, and is left as it is"};
  }
  std::filesystem::create_directories(directory);
  std::string names = "DNS:localhost,IP:127.0.0.1,IP:::1";
  if (!application_id.empty()) names += ",DNS:" + get_node_certificate_name(application_id);
  const Identity authority =
      make_identity("Millrace cluster", nullptr,
                    {{NID_basic_constraints, "critical,CA:TRUE"}, {NID_key_usage, "critical,keyCertSign"}});
  const Identity node = make_identity("Millrace node", &authority,
                                      {{NID_basic_constraints, "critical,CA:FALSE"},
                                       {NID_key_usage, "critical,digitalSignature"},
                                       {NID_ext_key_usage, "serverAuth,clientAuth"},
                                       {NID_authority_key_identifier, "keyid"},
                                       {NID_subject_alt_name, names}});
  require(PEM_write_bio_X509(create_file(files.authority, 0644).get(), authority.certificate.get()) == 1 &&
              PEM_write_bio_X509(create_file(files.certificate, 0644).get(), node.certificate.get()) == 1 &&
              PEM_write_bio_PrivateKey(create_file(files.key, 0600).get(), node.key.get(), nullptr, nullptr,
                                       0, nullptr, nullptr) == 1,
          "write the certificates in '" + directory + "'");
}

}  // namespace millrace::detail
