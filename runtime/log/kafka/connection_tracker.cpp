#include "millrace/runtime/log/kafka/connection_tracker.hpp"

#include <algorithm>

namespace millrace::detail {

void ConnectionTracker::install_interceptor(rd_kafka_conf_t* conf) {
  static constexpr const char* name = "millrace-connections";
  static constexpr auto on_change = [](rd_kafka_t*, std::int32_t broker_id, const char*, const char*, int,
                                       const char* state, void* tracker) {
    static_cast<ConnectionTracker*>(tracker)->on_state_change(broker_id, state);
    return RD_KAFKA_RESP_ERR_NO_ERROR;
  };
  const auto on_new = [](rd_kafka_t* handle, const rd_kafka_conf_t*, void* tracker, char*, std::size_t) {
    return rd_kafka_interceptor_add_on_broker_state_change(handle, name, on_change, tracker);
  };
  rd_kafka_conf_interceptor_add_on_new(conf, name, on_new, this);
}

void ConnectionTracker::on_state_change(std::int32_t broker_id, std::string_view state) {
  const auto now = Clock::now();
  const std::scoped_lock lock{mutex_};
  if (state == "CONNECT") has_attempted_connection_ = true;
  if (state == "UP") {
    has_logged_in_ = true;
    open_connections_[std::this_thread::get_id()] = broker_id;
  } else if (open_connections_.erase(std::this_thread::get_id()) > 0) {
    last_close_ = now;
    if (!first_unhandled_close_) first_unhandled_close_ = now;
  }
  if (std::ranges::any_of(open_connections_, [](const auto& connection) { return connection.second >= 0; })) {
    disconnected_since_.reset();
  } else if (!disconnected_since_) {
    disconnected_since_ = now;
  }
}

bool ConnectionTracker::has_attempted_connection() const {
  const std::scoped_lock lock{mutex_};
  return has_attempted_connection_;
}

bool ConnectionTracker::has_logged_in() const {
  const std::scoped_lock lock{mutex_};
  return has_logged_in_;
}

std::optional<ConnectionTracker::Clock::duration> ConnectionTracker::get_disconnected_duration() const {
  const std::scoped_lock lock{mutex_};
  return disconnected_since_.transform([](auto since) { return Clock::now() - since; });
}

bool ConnectionTracker::take_rebootstrap_request() {
  // An idle handle that still knows a broker reconnects within one second.
  constexpr std::chrono::milliseconds reconnect_timeout{1500};
  const auto cutoff = Clock::now() - reconnect_timeout;
  const std::scoped_lock lock{mutex_};
  if (!first_unhandled_close_ || *first_unhandled_close_ > cutoff) return false;
  first_unhandled_close_ = last_close_ > cutoff ? std::optional{last_close_} : std::nullopt;
  return disconnected_since_.has_value();
}

}  // namespace millrace::detail
