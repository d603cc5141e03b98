#include "millrace/proto/http_call.hpp"

#include <curl/curl.h>
#include <fmt/core.h>

#include <array>
#include <memory>

#include "millrace/proto/errors.hpp"

namespace millrace::detail {
namespace {

struct Download {
  std::string& body;
  std::size_t largest;
};

std::size_t take_reply(char* data, std::size_t /*one*/, std::size_t size, void* into) {
  const Download& download = *static_cast<const Download*>(into);
  return download.body.append(data, size).size() <= download.largest ? size : 0;
}

int is_cancelled(void* flag, curl_off_t, curl_off_t, curl_off_t, curl_off_t) {
  return flag != nullptr && *static_cast<const std::atomic<bool>*>(flag) ? 1 : 0;
}

std::unique_ptr<CURL, void (*)(CURL*)> open_handle() {
  static const CURLcode started = curl_global_init(CURL_GLOBAL_DEFAULT);
  CURL* handle = started == CURLE_OK ? curl_easy_init() : nullptr;
  if (handle == nullptr) throw Unavailable{"libcurl can't start"};
  return {handle, curl_easy_cleanup};
}

/// Replaces the host in `url` with `host`, and returns the previous host.
std::string exchange_url_host(std::string& url, const std::string& host) {
  const std::unique_ptr<CURLU, void (*)(CURLU*)> parsed{curl_url(), curl_url_cleanup};
  const auto check = [&](CURLUcode code) {
    if (code != CURLUE_OK) throw Unavailable{fmt::format("invalid URL: {}", curl_url_strerror(code))};
  };
  const auto get_part = [&](CURLUPart part) {
    char* text = nullptr;
    check(curl_url_get(parsed.get(), part, &text, 0));
    const std::unique_ptr<char, void (*)(void*)> owner{text, curl_free};
    return std::string{text};
  };
  check(curl_url_set(parsed.get(), CURLUPART_URL, url.c_str(), 0));
  std::string previous_host = get_part(CURLUPART_HOST);
  check(curl_url_set(parsed.get(), CURLUPART_HOST, host.c_str(), 0));
  url = get_part(CURLUPART_URL);
  return previous_host;
}

}  // namespace

HttpReply HttpCall::send() const {
  const auto curl = open_handle();
  const auto set = [&](CURLoption option, auto value) { curl_easy_setopt(curl.get(), option, value); };
  const auto set_text = [&](CURLoption option, const std::string& text) {
    if (!text.empty()) set(option, text.c_str());
  };
  const auto set_pem = [&](CURLoption as_path, CURLoption as_text, std::string pem) {
    if (!is_pem_text(pem)) return set_text(as_path, pem);
    curl_blob blob{pem.data(), pem.size(), CURL_BLOB_COPY};
    set(as_text, &blob);
  };
  std::unique_ptr<curl_slist, void (*)(curl_slist*)> lines{nullptr, curl_slist_free_all};
  for (const std::string& line : headers) lines.reset(curl_slist_append(lines.release(), line.c_str()));
  HttpReply reply;
  Download download{reply.body, largest_reply_mib << 20};
  std::array<char, CURL_ERROR_SIZE> problem{};

  std::string request_url = url;
  std::unique_ptr<curl_slist, void (*)(curl_slist*)> connect_to{nullptr, curl_slist_free_all};
  if (!server_name.empty()) {
    const std::string host = exchange_url_host(request_url, server_name);
    connect_to.reset(curl_slist_append(nullptr, fmt::format("::{}:", host).c_str()));
    set(CURLOPT_CONNECT_TO, connect_to.get());
  }
  set_text(CURLOPT_URL, request_url);
  set(CURLOPT_PROTOCOLS_STR, "http,https");
  set(CURLOPT_HTTPHEADER, lines.get());
  if (body) {
    set(CURLOPT_POSTFIELDS, body->empty() ? "" : body->data());
    set(CURLOPT_POSTFIELDSIZE_LARGE, static_cast<curl_off_t>(body->size()));
  }
  set_text(CURLOPT_USERPWD, user_info);
  set_text(CURLOPT_XOAUTH2_BEARER, bearer_token);
  if (!bearer_token.empty()) set(CURLOPT_HTTPAUTH, CURLAUTH_BEARER);
  set_pem(CURLOPT_CAINFO, CURLOPT_CAINFO_BLOB, authority);
  set_pem(CURLOPT_SSLCERT, CURLOPT_SSLCERT_BLOB, certificate);
  set_pem(CURLOPT_SSLKEY, CURLOPT_SSLKEY_BLOB, key);
  if (!uses_proxy) set(CURLOPT_PROXY, "");
  set(CURLOPT_TIMEOUT, static_cast<long>(timeout.count()));
  set(CURLOPT_CONNECTTIMEOUT, static_cast<long>(connect_timeout.count()));
  set(CURLOPT_NOSIGNAL, 1L);
  set(CURLOPT_ERRORBUFFER, problem.data());
  set(CURLOPT_WRITEFUNCTION, take_reply);
  set(CURLOPT_WRITEDATA, &download);
  set(CURLOPT_NOPROGRESS, 0L);
  set(CURLOPT_XFERINFOFUNCTION, is_cancelled);
  set(CURLOPT_XFERINFODATA, cancelled);

  const CURLcode code = curl_easy_perform(curl.get());
  if (reply.body.size() > download.largest)
    throw Unavailable{fmt::format("its answer is over {} MiB", largest_reply_mib)};
  if (code != CURLE_OK) throw Unavailable{problem[0] != 0 ? problem.data() : curl_easy_strerror(code)};
  curl_easy_getinfo(curl.get(), CURLINFO_RESPONSE_CODE, &reply.status);
  const char* redirect = nullptr;
  curl_easy_getinfo(curl.get(), CURLINFO_REDIRECT_URL, &redirect);
  if (redirect != nullptr) reply.redirect = redirect;
  return reply;
}

std::string url_escaped(const std::string& text) {
  const std::unique_ptr<char, void (*)(void*)> part{
      curl_easy_escape(nullptr, text.data(), static_cast<int>(text.size())), curl_free};
  return part.get();
}

}  // namespace millrace::detail
