#include "tools/serve/site.h"

#include <algorithm>

#include "simt/base/files.h"
#include "simt/base/installation.h"

namespace warpglass::serve {
namespace {

constexpr std::string_view kCalls = "/api/";
constexpr std::string_view kReports = "/reports/";
constexpr const char* kHtml = "text/html; charset=utf-8";

constexpr const char* kPagePolicy =
    "default-src 'none'; script-src 'self'; style-src 'self'; img-src data:; connect-src 'self'; frame-src 'self'; "
    "base-uri 'none'; form-action 'none'; frame-ancestors 'none'";
// A student's code decides what a report says, and the teacher opens it. So it gets an origin of its own, with no
// token. The report's own policy keeps it off the network.
constexpr const char* kReportPolicy = "sandbox allow-scripts allow-downloads; frame-ancestors 'self'";

std::map<std::string, Response> read_page_files() {
  const std::map<std::string, std::string> types{
      {".html", kHtml}, {".css", "text/css; charset=utf-8"}, {".js", "text/javascript; charset=utf-8"}};
  const std::filesystem::path folder = data_folder() / "serve/public";
  std::map<std::string, Response> files;
  for (const std::filesystem::path& file : std::filesystem::recursive_directory_iterator(folder)) {
    if (!types.contains(file.extension())) continue;
    files["/" + (file.extension() == ".html" ? "" : file.lexically_relative(folder).string())] = {
        .type = types.at(file.extension()), .body = read_file(file), .security_policy = kPagePolicy};
  }
  return files;
}

const Endpoint* find_endpoint(std::span<const Endpoint> endpoints, std::string_view name) {
  const auto found = std::ranges::find(endpoints, name, &Endpoint::name);
  return found == endpoints.end() ? nullptr : &*found;
}

}  // namespace

Site::Site(Address address, Classroom room)
    : address_(std::move(address)), room_(std::move(room)), page_files_(read_page_files()) {}

Response Site::respond(const Request& request) {
  address_.check(request);
  if (request.method == "POST" && request.path.starts_with(kCalls))
    return respond_to_call(request, std::string_view(request.path).substr(kCalls.size()));
  if (request.method == "GET" && request.path.starts_with(kReports))
    return respond_with_report(request.path.substr(kReports.size()));
  if (request.method == "GET" && page_files_.contains(request.path)) return page_files_.at(request.path);
  throw Refusal(Status::NotFound, "There is no such page.");
}

Response Site::respond_to_call(const Request& request, std::string_view name) {
  const std::optional<Person> caller = room_.store.holder_of(request.token);
  if (!caller) throw Refusal(Status::Unauthorized, "This link is not valid here. Ask your teacher for yours.");
  if (!calls_.allows(caller->id)) throw Refusal(Status::TooFrequent, "That is too many requests. Wait a moment.");
  const Endpoint* endpoint = find_endpoint(teacher_endpoints(), name);
  if (endpoint != nullptr && !caller->is_teacher) throw Refusal(Status::Forbidden, "This is for the teacher.");
  if (endpoint == nullptr) endpoint = find_endpoint(student_endpoints(), name);
  if (endpoint == nullptr) throw Refusal(Status::NotFound, "There is no such call.");
  const Json answer =
      endpoint->answer({room_, *caller, request.body, nlohmann::json::parse(request.body, nullptr, false)});
  return {.type = "application/json", .body = answer.dump(-1, ' ', false, Json::error_handler_t::replace)};
}

/// A frame cannot send a header, so each report has a token of its own, which only its author and the teacher are told.
Response Site::respond_with_report(const std::string& key) {
  std::optional<std::string> page = room_.store.report(key);
  if (!page) throw Refusal(Status::NotFound, "This report is no longer kept. Run the attempt again.");
  return {.type = kHtml, .body = std::move(*page), .is_deflated = true, .security_policy = kReportPolicy};
}

}  // namespace warpglass::serve
