#include <fmt/format.h>
#include <unistd.h>

#include <atomic>
#include <deque>
#include <future>
#include <map>
#include <mutex>
#include <thread>

#include "millrace/proto/errors.hpp"
#include "millrace/proto/registry/conversation.hpp"

namespace millrace::detail {
namespace {

using Clock = std::chrono::steady_clock;

constexpr std::chrono::milliseconds missing_schema_retry_interval{500};

/// The registry does not know a schema id, but its grace period has not ended.
class SchemaNotReplicated : public Unavailable {
 public:
  using Unavailable::Unavailable;
};

std::string title_of(const RegistrySettings& settings) { return "the schema registry at " + settings.url; }

// No error repeats the URL before it is known to hold no password.
RegistrySettings checked(RegistrySettings settings) {
  std::string& url = settings.url;
  if (url.contains('@'))
    throw SetupError{"the schema registry's URL may not hold a password: give it as --basic-auth-user-info"};
  if ((!url.starts_with("http://") && !url.starts_with("https://")) ||
      url.find_first_of(", ?#") != std::string::npos)
    throw SetupError{"the schema registry's URL must be one address that starts with http:// or https://"};
  while (url.ends_with('/')) url.pop_back();
  if (!settings.user_info.empty() && !settings.user_info.contains(':'))
    throw SetupError{"the schema registry's user info must be a user, ':' and a password"};
  for (const std::string& file : {settings.ca_file, settings.certificate_file, settings.key_file}) {
    if (file.empty()) continue;
    if (!url.starts_with("https://"))
      throw SetupError{title_of(settings) + " has TLS files, but its URL does not start with https://"};
    if (!is_pem_text(file) && access(file.c_str(), R_OK) != 0)
      throw SetupError{fmt::format("the file '{}', for {}, can't be read", file, title_of(settings))};
  }
  return settings;
}

RegistryServer server_at(const RegistrySettings& settings, const std::atomic<bool>& cancelled) {
  const auto call = [settings, &cancelled](const std::string& path, const std::string& body) {
    try {
      return HttpCall{.url = settings.url + path,
                      .body = body.empty() ? std::nullopt : std::optional<std::string_view>{body},
                      .headers = {"Content-Type: application/vnd.schemaregistry.v1+json"},
                      .user_info = settings.user_info,
                      .authority = settings.ca_file,
                      .certificate = settings.certificate_file,
                      .key = settings.key_file,
                      .cancelled = &cancelled}
          .send();
    } catch (const Unavailable& error) {
      throw Unavailable{fmt::format("{} can't be reached: {}", title_of(settings), error.what())};
    }
  };
  return {title_of(settings), call, settings.auto_register};
}

/// Asks each question once, on a thread of its own, so that callers wait only as long as they can afford.
class HttpRegistry final : public SchemaRegistry {
 public:
  explicit HttpRegistry(const RegistrySettings& settings)
      : server_(server_at(checked(settings), cancelled_)),
        missing_schema_grace_(settings.missing_schema_grace) {}
  ~HttpRegistry() override { cancelled_ = true; }

  Schema schema_of(std::int32_t id, const TopicUse& use) override {
    const Clock::time_point deadline = Clock::now() + use.patience;
    for (;; std::this_thread::sleep_for(missing_schema_retry_interval)) {
      try {
        return answer(std::to_string(id), use.patience,
                      [this, id](Conversation& registry) { return fetch_schema(registry, id); });
      } catch (const SchemaNotReplicated& error) {
        // A task has a short timeout and retries by itself. Other callers do not, so the retries happen here.
        if (use.patience < missing_schema_retry_interval) throw;
        if (Clock::now() + missing_schema_retry_interval > deadline) throw FormatError{error.what()};
      }
    }
  }

  Schema latest(const TopicUse& use) override {
    return answer("latest " + use.subject(), use.patience,
                  [subject = use.subject()](Conversation& registry) { return registry.latest(subject); });
  }

  Schema writer_for(const Schema& wanted, const TopicUse& use) override {
    // The question must not keep this registry alive.
    const TopicUse place{.topic = use.topic, .is_key = use.is_key, .imitator = use.imitator};
    return answer(fmt::format("{} {} {}", use.subject(), use.imitator, wanted.text), use.patience,
                  [wanted, place](Conversation& registry) { return registry.writer_for(wanted, place); });
  }

 private:
  using Ask = std::function<Schema(Conversation&)>;

  struct Question {
    Clock::time_point asked;
    std::shared_future<Schema> answer;
  };

  Schema fetch_schema(Conversation& registry, std::int32_t id) {
    try {
      return registry.by_id(id);
    } catch (const FormatError& error) {
      const std::scoped_lock lock{mutex_};
      const Clock::time_point now = Clock::now();
      if (now - first_miss_times_.try_emplace(id, now).first->second >= missing_schema_grace_) throw;
      throw SchemaNotReplicated{
          fmt::format("{}, but it may be a lagging replica (missing.schema.grace is {} ms)", error.what(),
                      missing_schema_grace_.count())};
    }
  }

  Question question_for(const std::string& key, const Ask& ask) {
    const std::scoped_lock lock{mutex_};
    // An id that is unknown now may be known later.
    for (; !refused_.empty() && refused_.front().first + std::chrono::minutes{1} < Clock::now();
         refused_.pop_front())
      questions_.erase(refused_.front().second);
    if (const auto known = questions_.find(key); known != questions_.end()) return known->second;
    const auto work = [this, key, ask] {
      try {
        Conversation conversation{server_};
        return ask(conversation);
      } catch (const FormatError&) {
        const std::scoped_lock noting{mutex_};
        refused_.emplace_back(Clock::now(), key);
        throw;
      }
    };
    try {
      return questions_[key] = {Clock::now(), std::async(std::launch::async, work).share()};
    } catch (const std::system_error& error) {
      throw Unavailable{fmt::format("{} can't be asked: {}", server_.title, error.what())};
    }
  }

  Schema answer(const std::string& key, std::chrono::milliseconds patience, const Ask& ask) {
    const Question question = question_for(key, ask);
    if (question.answer.wait_until(question.asked + patience) != std::future_status::ready)
      throw Unavailable{server_.title + " has not answered yet"};
    try {
      return question.answer.get();
    } catch (const Unavailable&) {
      const std::scoped_lock lock{mutex_};
      const auto failed = questions_.find(key);
      if (failed != questions_.end() && failed->second.asked == question.asked) questions_.erase(failed);
      throw;
    }
  }

  std::atomic<bool> cancelled_ = false;
  RegistryServer server_;
  std::chrono::milliseconds missing_schema_grace_;
  std::mutex mutex_;
  /// By schema id.
  std::map<std::int32_t, Clock::time_point> first_miss_times_;
  std::deque<std::pair<Clock::time_point, std::string>> refused_;
  /// Last, since destroying it waits for the threads that use the others.
  std::map<std::string, Question> questions_;
};

}  // namespace

std::shared_ptr<SchemaRegistry> open_http_registry(const RegistrySettings& settings) {
  return std::make_shared<HttpRegistry>(settings);
}

}  // namespace millrace::detail
