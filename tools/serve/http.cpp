#include "tools/serve/http.h"

#include <sys/resource.h>
#include <sys/socket.h>

#include <algorithm>
#include <boost/asio/ip/tcp.hpp>
#include <boost/beast/core/flat_buffer.hpp>
#include <boost/beast/core/tcp_stream.hpp>
#include <boost/beast/http.hpp>
#include <chrono>
#include <memory>
#include <vector>

#include "simt/base/error.h"

namespace warpglass::serve {
namespace {

namespace http = boost::beast::http;
using boost::asio::ip::tcp;
using boost::system::error_code;

constexpr std::chrono::seconds kPatience{30};  // For a whole request to arrive, or a response to leave.
constexpr std::chrono::seconds kLinger{2};
constexpr std::uint32_t kLargestHeader = 32 << 10;  // Other programs' cookies for the same host come too.

Request request_of(http::request<http::string_body> message) {
  constexpr std::string_view kBearer = "Bearer ";
  const std::string target(message.target());
  const std::string authorization(message[http::field::authorization]);
  Request request{.method = std::string(message.method_string()),
                  .path = target.substr(0, target.find('?')),
                  .host = std::string(message[http::field::host]),
                  .token = authorization.starts_with(kBearer) ? authorization.substr(kBearer.size()) : "",
                  .body = std::move(message.body())};
  if (message.count(http::field::origin) != 0) request.origin = std::string(message[http::field::origin]);
  return request;
}

Response answer(const Handler& handler, const Request& request) try {
  return handler(request);
} catch (const Refusal& refusal) {
  return {.status = refusal.status, .body = refusal.what()};
} catch (const std::exception& error) {
  fmt::print(stderr, "warpglass: error: {}\n", error.what());  // It may name a file, so it is not for the client.
  return {.status = Status::ServerError, .body = "The server failed. Its terminal says why."};
}

class Connection : public std::enable_shared_from_this<Connection> {
 public:
  Connection(tcp::socket socket, const Handler& handler) : stream_(std::move(socket)), handler_(handler) {}

  void read() {
    waiting_since = std::chrono::steady_clock::now();
    parser_.emplace();
    parser_->header_limit(kLargestHeader);
    parser_->body_limit(kLargestRequest);
    stream_.expires_after(kPatience);
    http::async_read(stream_, buffer_, *parser_,
                     [self = shared_from_this()](error_code error, std::size_t) { self->respond(error); });
  }

  void close() { stream_.close(); }

  std::chrono::steady_clock::time_point waiting_since;

 private:
  void respond(error_code error) {
    if (!error) {
      const bool stays_open = parser_->keep_alive() && parser_->get().method() != http::verb::head;
      write(answer(handler_, request_of(parser_->release())), stays_open);
    } else if (error == http::error::body_limit || error == http::error::header_limit) {
      write({.status = Status::TooLarge, .body = fmt::format("A request may have {} KiB.", kLargestRequest >> 10)},
            false);
    } else if (error.category() == make_error_code(http::error::bad_method).category() && parser_->got_some()) {
      write({.status = Status::BadRequest, .body = "This is not HTTP: " + error.message()}, false);
    }
  }

  void write(Response response, bool stays_open) {
    message_ = {static_cast<http::status>(response.status), 11, std::move(response.body)};
    message_.set(http::field::content_type, response.type);
    if (response.is_deflated) message_.set(http::field::content_encoding, "deflate");
    message_.set(http::field::cache_control, "no-store");
    message_.set("Content-Security-Policy", response.security_policy);
    message_.set("Referrer-Policy", "same-origin");
    message_.set("X-Content-Type-Options", "nosniff");
    message_.keep_alive(stays_open);
    message_.prepare_payload();
    stream_.expires_after(kPatience);
    http::async_write(stream_, message_, [self = shared_from_this(), stays_open](error_code error, std::size_t) {
      self->message_ = {};
      if (error) return;
      if (stays_open) return self->read();
      ::shutdown(self->stream_.socket().native_handle(), SHUT_WR);
      self->stream_.expires_after(kLinger);
      self->discard_input();
    });
  }

  /// Closing a socket with unread input resets it, and the client would never see why it was refused.
  void discard_input() {
    buffer_.clear();
    stream_.async_read_some(buffer_.prepare(kLargestHeader),
                            [self = shared_from_this()](error_code error, std::size_t) {
                              if (!error) self->discard_input();
                            });
  }

  boost::beast::tcp_stream stream_;
  const Handler& handler_;
  boost::beast::flat_buffer buffer_{2 * kLargestHeader};
  std::optional<http::request_parser<http::string_body>> parser_;
  http::response<http::string_body> message_;
};

/// A browser keeps six connections, and a process starts with only 1,024 files.
std::size_t room_for_connections() {
  constexpr rlim_t kWanted = 4096;
  rlimit files{};
  ::getrlimit(RLIMIT_NOFILE, &files);
  files.rlim_cur = std::min(kWanted, files.rlim_max);
  ::setrlimit(RLIMIT_NOFILE, &files);
  return files.rlim_cur / 2;
}

class Listener : public std::enable_shared_from_this<Listener> {
 public:
  Listener(tcp::acceptor acceptor, Handler handler) : acceptor_(std::move(acceptor)), handler_(std::move(handler)) {}

  void accept() {
    acceptor_.async_accept([self = shared_from_this()](error_code error, tcp::socket socket) {
      if (!error) self->adopt(std::move(socket));
      self->accept();
    });
  }

 private:
  /// When there is no room, the connection that has been silent longest gives way, so idle ones cannot keep others out.
  void adopt(tcp::socket socket) {
    std::erase_if(connections_, [](const auto& connection) { return connection.expired(); });
    if (connections_.size() >= most_connections_) {
      const auto oldest =
          std::ranges::min_element(connections_, {}, [](const auto& each) { return each.lock()->waiting_since; });
      oldest->lock()->close();
      connections_.erase(oldest);
    }
    const auto connection = std::make_shared<Connection>(std::move(socket), handler_);
    connections_.push_back(connection);
    connection->read();
  }

  tcp::acceptor acceptor_;
  Handler handler_;
  std::size_t most_connections_ = room_for_connections();
  std::vector<std::weak_ptr<Connection>> connections_;
};

}  // namespace

Listening listen(boost::asio::io_context& loop, const std::string& host, std::uint16_t port, Handler handler) try {
  tcp::acceptor acceptor(loop, tcp::resolver(loop).resolve(host, std::to_string(port)).begin()->endpoint());
  acceptor.set_option(tcp::no_delay(true));  // Connections inherit it.
  const tcp::endpoint bound = acceptor.local_endpoint();
  std::make_shared<Listener>(std::move(acceptor), std::move(handler))->accept();
  return {bound.port(), bound.address().is_loopback(), bound.address().is_unspecified()};
} catch (const boost::system::system_error& error) {
  fail(ErrorKind::Input, "cannot listen on port {} of {}: {}{}", port, host, error.code().message(),
       error.code() == boost::asio::error::address_in_use ? ". Choose another with --port." : "");
}

}  // namespace warpglass::serve
