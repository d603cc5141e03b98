#pragma once

#include <curl/curl.h>

#include <functional>
#include <map>
#include <mutex>
#include <string>
#include <thread>
#include <utility>
#include <vector>

/// Runs any number of GET requests at once, on one thread of its own. Safe to use from any thread.
class HttpClient {
 public:
  /// The status is 0, and the body says why, if there was no response.
  using Done = std::function<void(long status, std::string body)>;

  HttpClient() = default;
  HttpClient(const HttpClient&) = delete;
  HttpClient& operator=(const HttpClient&) = delete;

  ~HttpClient() {
    thread_.request_stop();
    curl_multi_wakeup(multi_);
    thread_.join();
    while (!running_.empty()) finish(running_.begin()->first, CURLE_ABORTED_BY_CALLBACK);
    curl_multi_cleanup(multi_);
  }

  void get(const std::string& base_url, const std::string& name, Done done) {
    char* const escaped = curl_easy_escape(nullptr, name.c_str(), static_cast<int>(name.size()));
    const std::scoped_lock lock{mutex_};
    added_.push_back({base_url + "/" + escaped, std::move(done), {}});
    curl_free(escaped);
    curl_multi_wakeup(multi_);
  }

 private:
  struct Request {
    std::string url;
    Done done;
    std::string body;
  };

  static std::size_t append(char* bytes, std::size_t /*one*/, std::size_t size, void* body) {
    static_cast<std::string*>(body)->append(bytes, size);
    return size;
  }

  void start_added() {
    const std::scoped_lock lock{mutex_};
    for (Request& added : std::exchange(added_, {})) {
      CURL* const easy = curl_easy_init();
      Request& request = running_[easy] = std::move(added);
      curl_easy_setopt(easy, CURLOPT_URL, request.url.c_str());
      curl_easy_setopt(easy, CURLOPT_PATH_AS_IS, 1L);  // a name may be ".."
      curl_easy_setopt(easy, CURLOPT_TIMEOUT, 10L);
      curl_easy_setopt(easy, CURLOPT_NOPROXY, "localhost,127.0.0.1");
      curl_easy_setopt(easy, CURLOPT_WRITEFUNCTION, append);
      curl_easy_setopt(easy, CURLOPT_WRITEDATA, &request.body);
      curl_multi_add_handle(multi_, easy);
    }
  }

  void finish(CURL* easy, CURLcode result) {
    Request request = std::move(running_.extract(easy).mapped());
    long status = 0;
    if (result == CURLE_OK) curl_easy_getinfo(easy, CURLINFO_RESPONSE_CODE, &status);
    curl_multi_remove_handle(multi_, easy);
    curl_easy_cleanup(easy);
    request.done(status, result == CURLE_OK ? std::move(request.body) : curl_easy_strerror(result));
  }

  void work(const std::stop_token& stop) {
    for (int count = 0; !stop.stop_requested(); curl_multi_poll(multi_, nullptr, 0, 60'000, nullptr)) {
      start_added();
      curl_multi_perform(multi_, &count);
      while (const CURLMsg* news = curl_multi_info_read(multi_, &count))
        finish(news->easy_handle, news->data.result);
    }
  }

  CURLM* multi_ = curl_multi_init();
  std::mutex mutex_;
  std::vector<Request> added_;
  std::map<CURL*, Request> running_;
  std::jthread thread_{[this](const std::stop_token& stop) { work(stop); }};
};
