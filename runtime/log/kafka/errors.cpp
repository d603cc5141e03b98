#include "millrace/runtime/log/kafka/errors.hpp"

#include <fmt/core.h>

#include <charconv>

#include "millrace/runtime/log/log.hpp"
#include "millrace/runtime/log/record_too_large_error.hpp"

namespace millrace::detail {
namespace {

// The broker's answer does not name the right that is missing.
std::string advice_for(rd_kafka_resp_err_t code, std::string_view right) {
  switch (code) {
    case RD_KAFKA_RESP_ERR_TOPIC_AUTHORIZATION_FAILED:
      return fmt::format(". This account lacks the ACL {} on the topic", right);
    case RD_KAFKA_RESP_ERR_GROUP_AUTHORIZATION_FAILED:
      return ". This account lacks the ACL Read on the group";
    case RD_KAFKA_RESP_ERR_CLUSTER_AUTHORIZATION_FAILED:
      return ". This account lacks the ACL Write on its topics";
    case RD_KAFKA_RESP_ERR_TRANSACTIONAL_ID_AUTHORIZATION_FAILED:
      return ". This account lacks the ACL Write on the transactional id; processing.guarantee=at_least_once "
             "needs none";
    case RD_KAFKA_RESP_ERR__BAD_COMPRESSION:
      return ". The batch is damaged, or unpacks to more than receive.message.max.bytes allows";
    default: return "";
  }
}

bool is_token_request_rejected(int http_status) { return http_status == 400 || http_status == 401; }

}  // namespace

bool is_setup_error(rd_kafka_resp_err_t code) {
  switch (code) {
    case RD_KAFKA_RESP_ERR__AUTHENTICATION:
    case RD_KAFKA_RESP_ERR__BAD_COMPRESSION:
    case RD_KAFKA_RESP_ERR__INVALID_ARG:
    case RD_KAFKA_RESP_ERR__SSL:
    case RD_KAFKA_RESP_ERR__UNSUPPORTED_FEATURE:
    case RD_KAFKA_RESP_ERR_CLUSTER_AUTHORIZATION_FAILED:
    case RD_KAFKA_RESP_ERR_GROUP_AUTHORIZATION_FAILED:
    case RD_KAFKA_RESP_ERR_INVALID_CONFIG:
    case RD_KAFKA_RESP_ERR_INVALID_PARTITIONS:
    case RD_KAFKA_RESP_ERR_INVALID_RECORD:
    case RD_KAFKA_RESP_ERR_INVALID_REPLICATION_FACTOR:
    case RD_KAFKA_RESP_ERR_INVALID_TIMESTAMP:
    case RD_KAFKA_RESP_ERR_INVALID_TRANSACTION_TIMEOUT:
    case RD_KAFKA_RESP_ERR_MSG_SIZE_TOO_LARGE:
    case RD_KAFKA_RESP_ERR_POLICY_VIOLATION:
    case RD_KAFKA_RESP_ERR_RECORD_LIST_TOO_LARGE:
    case RD_KAFKA_RESP_ERR_SASL_AUTHENTICATION_FAILED:
    case RD_KAFKA_RESP_ERR_TOPIC_AUTHORIZATION_FAILED:
    case RD_KAFKA_RESP_ERR_TOPIC_DELETION_DISABLED:
    case RD_KAFKA_RESP_ERR_TOPIC_EXCEPTION:
    case RD_KAFKA_RESP_ERR_TRANSACTIONAL_ID_AUTHORIZATION_FAILED: return true;
    default: return false;
  }
}

rd_kafka_resp_err_t connection_error(rd_kafka_resp_err_t code, std::string_view text, int token_http_status) {
  const auto mentions = [&](std::string_view words) { return text.contains(words); };
  if (mentions("Failed to acquire SASL OAUTHBEARER token")) {
    const bool is_local = mentions("Failed to create JWT assertion") || mentions("sasl.oauthbearer.config");
    return is_token_request_rejected(token_http_status) || is_local ? code : RD_KAFKA_RESP_ERR__TRANSPORT;
  }
  // TLS 1.3 refuses a client's certificate only after the handshake, which looks like a lost connection.
  if (mentions("SSL alert") && (mentions("certificate") || mentions("unknown ca")))
    return RD_KAFKA_RESP_ERR__SSL;
  // A broker that dies in the middle of a login has not refused it.
  const bool is_login = code == RD_KAFKA_RESP_ERR__AUTHENTICATION || code == RD_KAFKA_RESP_ERR__SSL;
  const bool was_cut = mentions(rd_kafka_err2str(RD_KAFKA_RESP_ERR__TRANSPORT)) ||
                       mentions(rd_kafka_err2str(RD_KAFKA_RESP_ERR__TIMED_OUT)) ||
                       mentions(rd_kafka_err2str(RD_KAFKA_RESP_ERR__DESTROY_BROKER)) ||
                       mentions("unexpected eof") || mentions("Connection reset") || mentions("Broken pipe");
  return is_login && was_cut ? RD_KAFKA_RESP_ERR__TRANSPORT : code;
}

rd_kafka_resp_err_t classify_reauthentication_error(rd_kafka_resp_err_t code, int token_http_status) {
  const bool is_login_error =
      code == RD_KAFKA_RESP_ERR__AUTHENTICATION || code == RD_KAFKA_RESP_ERR_SASL_AUTHENTICATION_FAILED;
  return is_login_error && !is_token_request_rejected(token_http_status) ? RD_KAFKA_RESP_ERR__TRANSPORT
                                                                         : code;
}

std::optional<int> parse_token_http_status(std::string_view facility, std::string_view log_line) {
  if ((facility != "OIDC" && facility != "JWT") || !log_line.contains("Failed to retrieve"))
    return std::nullopt;
  // The line ends with the status in parentheses.
  const std::string_view suffix = log_line.substr(log_line.rfind('(') + 1);
  int status = -1;
  std::from_chars(suffix.data(), suffix.data() + suffix.size(), status);
  return status;
}

void throw_kafka_error(rd_kafka_resp_err_t code, std::string message, std::string_view right) {
  message += advice_for(code, right);
  if (code == RD_KAFKA_RESP_ERR_MSG_SIZE_TOO_LARGE || code == RD_KAFKA_RESP_ERR_RECORD_LIST_TOO_LARGE)
    throw RecordTooLargeError{message};
  if (is_setup_error(code)) throw SetupError{message};
  if (code == RD_KAFKA_RESP_ERR__FENCED || code == RD_KAFKA_RESP_ERR_PRODUCER_FENCED ||
      code == RD_KAFKA_RESP_ERR_INVALID_PRODUCER_EPOCH) {
    throw FencedError{message};
  }
  throw LogError{message};
}

}  // namespace millrace::detail
