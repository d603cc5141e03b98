#include "millrace/app/stop_signals.hpp"

#include <poll.h>
#include <sys/eventfd.h>
#include <unistd.h>

#include <atomic>
#include <cerrno>
#include <system_error>

namespace millrace::detail {
namespace {

constexpr std::array stop_signals{SIGINT, SIGTERM};

std::atomic<int> event = -1;
std::atomic<bool> is_requested = false;
std::atomic<int> signals_heard = 0;
std::atomic<std::chrono::steady_clock::time_point> stop_request_time;

void on_signal(int number) {
  if (++signals_heard > 1) _exit(128 + number);
  const int saved = errno;
  StopSignals::request();
  errno = saved;
}

}  // namespace

StopSignals::StopSignals(std::function<void()> stop) {
  event = eventfd(0, EFD_CLOEXEC);
  if (event < 0) throw std::system_error{errno, std::generic_category(), "can't watch for signals"};
  is_requested = false;
  signals_heard = 0;
  watcher_ = std::thread{[stop = std::move(stop)] {
    for (pollfd wait{event, POLLIN, 0}; !is_requested;) poll(&wait, 1, -1);
    stop_request_time = std::chrono::steady_clock::now();
    stop();
  }};
  struct sigaction action{};
  action.sa_handler = on_signal;
  action.sa_flags = SA_RESTART;
  for (std::size_t index = 0; index < stop_signals.size(); ++index)
    sigaction(stop_signals[index], &action, &before_[index]);
}

StopSignals::~StopSignals() {
  request();
  watcher_.join();
  for (std::size_t index = 0; index < stop_signals.size(); ++index)
    sigaction(stop_signals[index], &before_[index], nullptr);
  ::close(event.exchange(-1));
}

void StopSignals::request() {
  is_requested = true;
  eventfd_write(event, 1);
}

bool StopSignals::requested() { return is_requested; }

std::chrono::steady_clock::time_point StopSignals::get_request_time() { return stop_request_time; }

int StopSignals::descriptor() { return event; }

}  // namespace millrace::detail
