#pragma once

#include <functional>
#include <memory>
#include <string>

struct ssl_ctx_st;  // NOLINT(readability-identifier-naming): OpenSSL's name

namespace millrace::detail {

using TlsContext = std::shared_ptr<ssl_ctx_st>;

/// The DNS subject alternative name that identifies the nodes of `application_id`. It is never resolved.
std::string get_node_certificate_name(const std::string& application_id);

/// The files in a directory of certificates.
struct CertificateFiles {
  explicit CertificateFiles(const std::string& folder)
      : authority(folder + "/ca.pem"), certificate(folder + "/node.pem"), key(folder + "/node.key") {}

  /// Reads them, for either end of a connection. Throws SetupError unless the key is the certificate's, and
  /// the authority vouches for that today.
  ///
  /// The context accepts a peer's certificate only if the authority issued it, and it either has the name for
  /// `application_id` or is this node's own certificate. It passes a warning to `on_rejected`, on the thread
  /// of the handshake, for any other certificate from the authority.
  [[nodiscard]] TlsContext load(const std::string& application_id,
                                std::function<void(const std::string& warning)> on_rejected) const;

  std::string authority;
  std::string certificate;
  std::string key;
};

/// Makes a new authority and a certificate for all of a cluster's nodes, valid for ten years. The authority's
/// key is not kept. Throws SetupError rather than overwrite a file. The certificate is valid for loopback
/// and, unless `application_id` is empty, for that application's name.
void make_certificates(const std::string& directory, const std::string& application_id = {});

}  // namespace millrace::detail
