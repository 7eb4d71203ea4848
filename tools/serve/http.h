// HTTP, on one thread. Boost.Beast stays behind this header.
#pragma once

#include <cstddef>
#include <cstdint>
#include <functional>
#include <optional>
#include <stdexcept>
#include <string>

namespace boost::asio {
class io_context;  // NOLINT(readability-identifier-naming)
}

namespace warpglass::serve {

inline constexpr std::size_t kLargestRequest = 256 << 10;

enum class Status : unsigned {
  Ok = 200,
  BadRequest = 400,
  Unauthorized = 401,
  Forbidden = 403,
  NotFound = 404,
  Conflict = 409,
  TooLarge = 413,
  TooFrequent = 429,
  ServerError = 500,
  Unavailable = 503,
};

struct Request {
  std::string method;
  std::string path;
  std::string host;
  std::optional<std::string> origin;
  std::string token;  ///< From "Authorization: Bearer".
  std::string body;
};

struct Response {
  Status status = Status::Ok;
  std::string type = "text/plain; charset=utf-8";
  std::string body;
  bool is_deflated = false;
  std::string security_policy = "default-src 'none'; frame-ancestors 'none'";
};

/// Becomes a response whose body is the message.
struct Refusal : std::runtime_error {
  Refusal(Status code, const std::string& message) : std::runtime_error(message), status(code) {}

  Status status;
};

/// Runs on the thread of the event loop, so it must be quick.
using Handler = std::function<Response(const Request&)>;

struct Listening {
  std::uint16_t port = 0;
  bool is_loopback = false;
  bool is_every_address = false;
};

/// Answers requests for as long as the loop runs. Port 0 is any free one. Throws ErrorKind::Input.
Listening listen(boost::asio::io_context& loop, const std::string& host, std::uint16_t port, Handler handler);

}  // namespace warpglass::serve
