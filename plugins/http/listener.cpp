#include "http/listener.hpp"

#include <boost/asio/co_spawn.hpp>
#include <boost/asio/detached.hpp>
#include <boost/asio/io_context.hpp>
#include <boost/asio/ip/tcp.hpp>
#include <boost/asio/redirect_error.hpp>
#include <boost/asio/steady_timer.hpp>
#include <boost/asio/use_awaitable.hpp>
#include <boost/asio/write.hpp>
#include <boost/beast/core/flat_buffer.hpp>
#include <boost/beast/http/parser.hpp>
#include <boost/beast/http/read.hpp>
#include <boost/beast/http/string_body.hpp>

#include <map>
#include <thread>

#include <belfry/json.hpp>

#include "http/incoming.hpp"
#include "net/address.hpp"

namespace belfry::http {
namespace {

namespace asio = boost::asio;
namespace wire = boost::beast::http;
using asio::awaitable, asio::use_awaitable, asio::ip::tcp, boost::system::error_code;
using Clock = std::chrono::steady_clock;
using namespace std::chrono_literals;

constexpr size_t most_connections = 128;
constexpr size_t longest_head = 8UL * 1024;
constexpr size_t longest_body = 64UL * 1024;
constexpr auto request_patience = 10s;
constexpr auto crowded_patience = 1s;
constexpr auto store_patience = 10s;
constexpr auto goodbye_patience = 1s;
constexpr auto sweep_period = 100ms;

tcp::endpoint parse_address(const Value& written) {
  constexpr const char* usage = "listen must be a port, or an address and port: 127.0.0.1:8081";
  const auto [host, port] = net::HostAndPort::of_listener(to_text(written), 0, usage);
  error_code error;
  const auto address = asio::ip::make_address(host, error);
  if (error) throw std::invalid_argument(usage);
  return {address, port};
}

std::string response(unsigned status, const std::string& text) {
  std::string head = "HTTP/1.1 " + std::to_string(status) + ' ' +
                     std::string(wire::obsolete_reason(wire::int_to_status(status))) + "\r\n";
  if (status == 401) head += "WWW-Authenticate: Bearer\r\n";
  if (status == 405) head += "Allow: GET, POST, PUT\r\n";
  return head + "Connection: close\r\nCache-Control: no-store\r\nContent-Type: text/plain\r\n" +
         "Content-Length: " + std::to_string(text.size() + 1) + "\r\n\r\n" + text + '\n';
}

void refuse_if(const error_code& error) {
  if (error == wire::error::body_limit) throw Refusal(413, "the body is over 64 KiB");
  if (error == wire::error::header_limit) throw Refusal(431, "the head is over 8 KiB");
  if (error) throw Refusal(400, error.message());
}

struct Connection {
  explicit Connection(tcp::socket accepted) : socket(std::move(accepted)) {}

  tcp::socket socket;
  asio::steady_timer until_stored{socket.get_executor()};
  Clock::time_point opened = Clock::now();
  Clock::time_point deadline = opened + request_patience;
  bool trusted = false;
  bool stored = false;
};

}  // namespace

class Listener::Server {
 public:
  Server(Host host, const tcp::endpoint& address, std::string token)
      : host_(host), token_(std::move(token)), acceptor_(io_, address) {
    co_spawn(io_, accept(), asio::detached);
    thread_ = std::jthread([this] { io_.run(); });
  }
  ~Server() { io_.stop(); }

  void stored(uint64_t receipt) {
    post(io_, [this, receipt] {
      if (const auto found = connections_.find(receipt); found != connections_.end()) {
        found->second.stored = true;
        found->second.until_stored.cancel();
      }
    });
  }

 private:
  awaitable<void> accept() {
    asio::steady_timer pause(io_);
    for (error_code error;;) {
      if (error || connections_.size() >= most_connections) {
        pause.expires_after(sweep_period);
        co_await pause.async_wait(redirect_error(use_awaitable, error));
        continue;
      }
      tcp::socket socket = co_await acceptor_.async_accept(redirect_error(use_awaitable, error));
      if (error) continue;
      const uint64_t id = ++last_id_;
      Connection& connection = connections_.try_emplace(id, std::move(socket)).first->second;
      co_spawn(io_, serve(id, connection),
               [this, id](const std::exception_ptr&) { connections_.erase(id); });
      if (!std::exchange(sweeping_, true)) co_spawn(io_, sweep(), asio::detached);
    }
  }

  // Closes what is overdue. In a crowd, those that have shown no token make room early.
  awaitable<void> sweep() {
    asio::steady_timer pause(io_);
    while (!connections_.empty()) {
      const bool crowded = connections_.size() >= most_connections;
      const auto now = Clock::now();
      for (auto& [id, it] : connections_) {
        const bool in_the_way = crowded && !it.trusted && now > it.opened + crowded_patience;
        if (in_the_way || now > it.deadline) it.socket.close();
      }
      pause.expires_after(sweep_period);
      co_await pause.async_wait(use_awaitable);
    }
    sweeping_ = false;
  }

  awaitable<void> serve(uint64_t id, Connection& connection) {
    std::string answer = response(200, "stored");
    try {
      co_await raise_event(id, connection);
    } catch (const Refusal& refusal) {
      answer = response(refusal.status, refusal.what());
    }
    connection.deadline = Clock::now() + goodbye_patience;
    co_await async_write(connection.socket, asio::buffer(answer), use_awaitable);
    // Closing on unread bytes would reset the connection, and lose the answer.
    connection.socket.shutdown(tcp::socket::shutdown_send);
    std::array<char, 4096> unread{};
    for (error_code error; !error;) {
      co_await connection.socket.async_read_some(asio::buffer(unread),
                                                 redirect_error(use_awaitable, error));
    }
  }

  awaitable<void> raise_event(uint64_t id, Connection& connection) {
    boost::beast::flat_buffer buffer(longest_head + longest_body);
    wire::request_parser<wire::string_body> parser;
    parser.header_limit(longest_head);
    parser.body_limit(longest_body);
    const auto& request = parser.get();
    error_code error;
    auto noting_errors = redirect_error(use_awaitable, error);

    co_await wire::async_read_header(connection.socket, buffer, parser, noting_errors);
    refuse_if(error);
    const Incoming incoming(request.method_string(), request.target(),
                            request[wire::field::authorization], token_);
    connection.trusted = true;
    if (ascii_lower(request[wire::field::expect]) == "100-continue") {
      constexpr std::string_view go_on = "HTTP/1.1 100 Continue\r\n\r\n";
      co_await async_write(connection.socket, asio::buffer(go_on), use_awaitable);
    }
    co_await wire::async_read(connection.socket, buffer, parser, noting_errors);
    refuse_if(error);

    host_.event(incoming.signal(),
                incoming.fields(host_, request[wire::field::content_type], request.body()), 0, id);
    connection.deadline = Clock::time_point::max();
    connection.until_stored.expires_after(store_patience);
    co_await connection.until_stored.async_wait(noting_errors);
    if (!connection.stored) throw Refusal(503, "the event was raised, but is not stored yet");
  }

  Host host_;
  std::string token_;
  asio::io_context io_{1};
  tcp::acceptor acceptor_;
  std::map<uint64_t, Connection> connections_;  // by the receipt of their event
  uint64_t last_id_ = 0;
  bool sweeping_ = false;
  std::jthread thread_;
};

Listener::Listener(Host host, const Value& address, std::string token) {
  try {
    server_ = std::make_unique<Server>(host, parse_address(address), std::move(token));
  } catch (const boost::system::system_error& error) {
    throw std::runtime_error("cannot listen on " + to_text(address) + ": " +
                             error.code().message());
  }
}

Listener::~Listener() = default;

void Listener::check_address(const Value& address) { parse_address(address); }

void Listener::stored(uint64_t receipt) { server_->stored(receipt); }

}  // namespace belfry::http
