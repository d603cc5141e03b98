#include "millrace/app/http/server.hpp"

#include <fmt/core.h>

#include <array>
#include <boost/asio/io_context.hpp>
#include <boost/asio/ip/host_name.hpp>
#include <boost/asio/ip/tcp.hpp>
#include <boost/asio/ip/v6_only.hpp>
#include <boost/asio/post.hpp>
#include <boost/asio/ssl/stream.hpp>
#include <boost/asio/steady_timer.hpp>
#include <boost/asio/write.hpp>
#include <set>
#include <thread>

#include "millrace/actors/actor.hpp"
#include "millrace/app/http/codec.hpp"
#include "millrace/app/http/gate.hpp"
#include "millrace/cluster/endpoint.hpp"
#include "millrace/proto/errors.hpp"

namespace millrace::detail::http {

namespace asio = boost::asio;
using asio::ip::tcp;
using boost::system::error_code;
using Clock = std::chrono::steady_clock;
using namespace std::chrono_literals;

class Server::Core : public std::enable_shared_from_this<Core> {
 public:
  Core(Options given, Handler handle);

  void accept();
  void stop();

  Options options;
  Handler handler;
  std::string url;
  asio::io_context io{1};
  std::optional<asio::ssl::context> tls;
  std::set<std::shared_ptr<Connection>> connections;
  std::size_t buffered_bytes = 0;
  std::thread thread;

 private:
  void listen();
  void load_certificate();
  void sweep_soon();

  tcp::acceptor acceptor_{io};
  asio::steady_timer accept_pause_{io};
  asio::steady_timer sweep_timer_{io};
  bool will_sweep_ = false;
};

/// Takes one request at a time: it reads nothing while an answer is awaited.
class Server::Connection : public std::enable_shared_from_this<Connection> {
 public:
  Connection(Core& core, tcp::socket socket)
      : core_(core),
        socket_(std::move(socket)),
        peer_rejection_(check_connection_user(core.options, socket_.native_handle())),
        codec_(core.options.limits) {}

  void start(bool is_one_too_many) {
    error_code ignored;
    socket_.set_option(tcp::no_delay{true}, ignored);
    deadline_ = Clock::now() + (is_one_too_many ? linger : limits().client_timeout);
    const Done begin = then([this, is_one_too_many](std::size_t) {
      if (!is_one_too_many) return advance();
      answer(failure(503, fmt::format("the server is at its limit of {} connections", limits().connections)));
    });
    if (!core_.tls) return begin({}, 0);
    tls_.emplace(socket_, *core_.tls);
    tls_->async_handshake(asio::ssl::stream_base::server, [begin](error_code error) { begin(error, 0); });
  }

  void check_deadline(Clock::time_point now) {
    if (now < deadline_) return;
    if (awaits_answer_)
      return answer(
          failure(504, fmt::format("there was no answer in {} s", limits().answer_timeout.count())));
    if (!codec_.has_begun() || !outgoing_.empty()) return close();
    // The read that is under way now only drains.
    is_late_ = true;
    answer(
        failure(408, fmt::format("the request took over {} s to arrive", limits().client_timeout.count())));
  }

  void close() {
    error_code ignored;
    socket_.close(ignored);
    hold(0);
    core_.connections.erase(shared_from_this());
  }

 private:
  using Done = std::function<void(error_code, std::size_t)>;

  static constexpr std::chrono::seconds linger{2};

  [[nodiscard]] const Limits& limits() const { return core_.options.limits; }

  /// Replaces this connection's part of the server's buffers. False if there is no room for so much.
  bool hold(std::size_t bytes) {
    core_.buffered_bytes -= std::exchange(held_bytes_, 0);
    if (core_.buffered_bytes + bytes > limits().buffered_bytes) return false;
    core_.buffered_bytes += held_bytes_ = bytes;
    return true;
  }

  [[nodiscard]] Response no_room() const {
    return failure(503, fmt::format("the server is at its limit of {} bytes for all bodies together",
                                    limits().buffered_bytes));
  }

  template <class Next>
  Done then(Next next) {
    return [self = shared_from_this(), next](error_code error, std::size_t size) {
      if (error || !self->socket_.is_open()) return self->close();
      next(size);
    };
  }

  void read(Done done) {
    const auto buffer = asio::buffer(incoming_);
    tls_ ? tls_->async_read_some(buffer, std::move(done)) : socket_.async_read_some(buffer, std::move(done));
  }

  void write(std::string bytes, Done done) {
    outgoing_ = std::move(bytes);
    const auto buffer = asio::buffer(outgoing_);
    tls_ ? asio::async_write(*tls_, buffer, std::move(done))
         : asio::async_write(socket_, buffer, std::move(done));
  }

  void advance() {
    Codec::Step step = codec_.step();
    if (step != Codec::Step::failed && !hold(codec_.body_bytes())) return answer(no_room());
    if (step == Codec::Step::has_header) {
      if (const auto refused = check_request_access(core_.options, codec_.request, peer_rejection_))
        return answer(*refused);
      step = codec_.step();
      if (step == Codec::Step::needs_bytes && codec_.request.header("expect"))
        return write("HTTP/1.1 100 Continue\r\n\r\n", then([this](std::size_t) {
                       outgoing_.clear();
                       advance();
                     }));
    }
    if (step == Codec::Step::failed) return answer(codec_.fault);
    if (step == Codec::Step::has_request) return handle();
    read(then([this](std::size_t size) {
      if (is_late_) return drain();
      codec_.feed({incoming_.data(), size});
      advance();
    }));
  }

  void handle() {
    awaits_answer_ = true;
    deadline_ = Clock::now() + limits().answer_timeout;
    Respond respond = [core = core_.weak_from_this(), weak = weak_from_this(),
                       number = ++requests_](Response given) {
      const auto alive = core.lock();
      if (!alive) return;
      asio::post(alive->io, [weak, number, response = std::move(given)] {
        const auto self = weak.lock();
        if (self && self->awaits_answer_ && self->requests_ == number) self->answer(response);
      });
    };
    try {
      core_.handler(std::move(codec_.request), std::move(respond));
    } catch (...) {
      answer(failure(500, current_exception_text()));
    }
  }

  void answer(const Response& response) {
    awaits_answer_ = false;
    deadline_ = Clock::now() + limits().client_timeout;
    // A small answer may tell of a write, so it is never refused.
    const bool fits = hold(response.body.size() > incoming_.size() ? response.body.size() : 0);
    write(fits ? codec_.encode(response) : codec_.encode(no_room()), then([this](std::size_t) {
            std::string{}.swap(outgoing_);
            hold(0);
            if (codec_.keeps_alive()) return advance();
            error_code ignored;
            socket_.shutdown(tcp::socket::shutdown_send, ignored);
            deadline_ = Clock::now() + linger;
            if (!is_late_) drain();
          }));
  }

  // Closing with bytes unread would reset the connection, and the client might lose the answer.
  void drain() {
    read(then([this](std::size_t) { drain(); }));
  }

  Core& core_;
  tcp::socket socket_;
  std::optional<PeerRejection> peer_rejection_;
  std::optional<asio::ssl::stream<tcp::socket&>> tls_;
  Codec codec_;
  std::array<char, 16 << 10> incoming_{};
  std::string outgoing_;
  Clock::time_point deadline_;
  std::uint64_t requests_ = 0;
  std::size_t held_bytes_ = 0;
  bool awaits_answer_ = false;
  bool is_late_ = false;
};

Server::Core::Core(Options given, Handler handle) : options(std::move(given)), handler(std::move(handle)) {
  if (!options.certificate_file.empty() || !options.key_file.empty()) load_certificate();
  listen();
}

void Server::Core::load_certificate() try {
  tls.emplace(asio::ssl::context::tls_server);
  SSL_CTX_set_min_proto_version(tls->native_handle(), TLS1_2_VERSION);
  // Otherwise OpenSSL asks for a locked key's password at the terminal.
  SSL_CTX_set_default_passwd_cb(tls->native_handle(), [](char*, int, int, void*) { return 0; });
  tls->use_private_key_file(options.key_file, asio::ssl::context::pem);
  tls->use_certificate_chain_file(options.certificate_file);
  if (SSL_CTX_check_private_key(tls->native_handle()) != 1) throw Error{"they are not a pair"};
} catch (const std::exception& error) {
  throw SetupError{fmt::format("can't serve HTTPS with the PEM certificate '{}' and the key '{}': {}",
                               options.certificate_file, options.key_file, error.what())};
}

void Server::Core::listen() try {
  Endpoint endpoint = Endpoint::parse(options.listen);
  const tcp::endpoint address =
      *tcp::resolver{io}
           .resolve(endpoint.get_bind_host(), std::to_string(endpoint.port), tcp::resolver::numeric_service)
           .begin();
  if (!address.address().is_loopback() && options.token.empty() && options.access != Access::anyone)
    throw SetupError{fmt::format("serving HTTP on {}, beyond loopback, needs a token: see --http-token-file",
                                 options.listen)};
  acceptor_.open(address.protocol());
  acceptor_.set_option(tcp::acceptor::reuse_address{true});
  if (address.address().is_v6()) acceptor_.set_option(asio::ip::v6_only{false});
  acceptor_.bind(address);
  acceptor_.listen();
  endpoint.port = acceptor_.local_endpoint().port();
  if (endpoint.is_wildcard()) endpoint.host = asio::ip::host_name();
  url = (tls ? "https://" : "http://") + endpoint.text();
} catch (const boost::system::system_error& error) {
  throw SetupError{fmt::format("can't serve HTTP on {}: {}", options.listen, error.code().message())};
}

void Server::Core::accept() {
  if (!acceptor_.is_open()) return;
  acceptor_.async_accept([this](error_code error, tcp::socket socket) {
    if (error) {
      // The process may be out of descriptors.
      accept_pause_.expires_after(100ms);
      return accept_pause_.async_wait([this](error_code) { accept(); });
    }
    // Telling a client that there is no room takes room too.
    const std::size_t most = options.limits.connections;
    if (connections.size() <= most + (most / 8)) {
      const auto connection =
          *connections.insert(std::make_shared<Connection>(*this, std::move(socket))).first;
      connection->start(connections.size() > most);
      sweep_soon();
    }
    accept();
  });
}

void Server::Core::sweep_soon() {
  if (connections.empty() || std::exchange(will_sweep_, true)) return;
  sweep_timer_.expires_after(1s);
  sweep_timer_.async_wait([this](error_code) {
    will_sweep_ = false;
    for (const auto& connection : std::set{connections}) connection->check_deadline(Clock::now());
    sweep_soon();
  });
}

void Server::Core::stop() {
  acceptor_.close();
  for (const auto& connection : std::exchange(connections, {})) connection->close();
  io.stop();
}

Server::Server(Options options, Handler handler)
    : core_(std::make_shared<Core>(std::move(options), std::move(handler))) {
  core_->accept();
  core_->thread = std::thread{[&io = core_->io] {
    pthread_setname_np(pthread_self(), "http");
    io.run();
  }};
}

Server::~Server() {
  asio::post(core_->io, [this] { core_->stop(); });
  core_->thread.join();
  core_->handler = nullptr;
}

const std::string& Server::url() const { return core_->url; }

}  // namespace millrace::detail::http
