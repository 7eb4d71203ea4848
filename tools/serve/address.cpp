#include "tools/serve/address.h"

#include <boost/asio/ip/address.hpp>
#include <boost/asio/ip/host_name.hpp>

#include "simt/base/error.h"
#include "simt/base/text.h"

namespace warpglass::serve {
namespace {

/// "::1" of "[::1]:8000"
std::string name_in(std::string_view authority) {
  return to_lower(authority.starts_with('[') ? authority.substr(1, authority.find(']') - 1)
                                             : authority.substr(0, authority.find(':')));
}

}  // namespace

Address::Address(const std::string& host, const Listening& listening, const std::string& url)
    : is_loopback_(listening.is_loopback) {
  const std::string name = to_lower(listening.is_every_address ? boost::asio::ip::host_name() : host);
  const std::string own =
      fmt::format("http://{}:{}", name.find(':') == std::string::npos ? name : '[' + name + ']', listening.port);
  url_ = url.empty() ? own : url;
  if (!url_.ends_with('/')) url_ += '/';
  const std::vector<std::string_view> parts = split(url_, '/');
  const std::string scheme = to_lower(parts[0]);
  if (parts.size() < 4 || (scheme != "http:" && scheme != "https:") || !parts[1].empty() || parts[2].empty() ||
      url_.find_first_of("?#@ ") != std::string::npos) {
    fail(ErrorKind::Input, "--url must be like https://gpu.example.edu/, not '{}'", url);
  }
  origin_ = scheme + "//" + to_lower(parts[2]);
  // Browsers leave the usual port out.
  if (origin_.ends_with(scheme == "http:" ? ":80" : ":443")) origin_.erase(origin_.rfind(':'));
  names_.insert({name, name_in(parts[2])});
}

void Address::check(const Request& request) const {
  const std::string name = name_in(request.host);
  boost::system::error_code is_no_number;
  const boost::asio::ip::address number = boost::asio::ip::make_address(name, is_no_number);
  // No other site can have a numeric address of ours for its name.
  if (!names_.contains(name) && (is_no_number || (is_loopback_ && !number.is_loopback())))
    throw Refusal(Status::Forbidden, "This server does not go by that name. Its --url option gives it one.");
  if (request.origin && *request.origin != origin_ && *request.origin != "http://" + to_lower(request.host))
    throw Refusal(Status::Forbidden, "This request comes from another site. Behind a proxy, the server needs --url.");
}

}  // namespace warpglass::serve
