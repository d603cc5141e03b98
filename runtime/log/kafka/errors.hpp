#pragma once

#include <librdkafka/rdkafka.h>

#include <optional>
#include <string>
#include <string_view>

// What librdkafka's error codes mean for a caller.
namespace millrace::detail {

/// Whether only a change of settings, rights or data can cure the error. An unknown topic is not such: the
/// broker that says so may be lagging.
bool is_setup_error(rd_kafka_resp_err_t code);

/// The code that a connection's failure deserves, where librdkafka's own is misleading.
/// `token_http_status` is that of the client's last failed request to an OAuth token endpoint.
rd_kafka_resp_err_t connection_error(rd_kafka_resp_err_t code, std::string_view text,
                                     int token_http_status = 0);

/// For an OAuth client that has logged in before. While its token endpoint is unavailable, librdkafka keeps
/// presenting the expired token, so a failed login is transient unless the endpoint rejected the client.
rd_kafka_resp_err_t classify_reauthentication_error(rd_kafka_resp_err_t code, int token_http_status);

/// Returns the HTTP status if the log line reports a failed token request, or -1 if the request had no
/// response. librdkafka's error event omits the status.
std::optional<int> parse_token_http_status(std::string_view facility, std::string_view log_line);

/// Throws SetupError, FencedError or LogError, as the code says. `right` is the ACL on a topic that was
/// needed.
[[noreturn]] void throw_kafka_error(rd_kafka_resp_err_t code, std::string message, std::string_view right);

}  // namespace millrace::detail
