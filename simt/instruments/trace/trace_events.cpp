#include "simt/instruments/trace/trace_events.h"

#include <fmt/core.h>

#include "simt/instruments/trace/trace.h"

namespace warpglass::simt {
namespace {

std::string microseconds_text(std::int64_t nanoseconds) {
  return fmt::format("{}.{:03}", nanoseconds / 1000, nanoseconds % 1000);
}

/// Perfetto takes a row's number for a thread's, which must be unique in the whole trace and must not be 0.
std::string place_of_row(TraceEvents::Row row) {
  constexpr std::uint64_t kRowsOfGroup = 1'000'000;
  return fmt::format(R"("pid":{},"tid":{})", row.group, row.group * kRowsOfGroup + row.number);
}

}  // namespace

void TraceEvents::add(const std::string& members) { text_.append(text_.empty() ? "{" : ",\n{").append(members) += '}'; }

void TraceEvents::name_group(int group, std::string_view name) {
  add(fmt::format(R"("ph":"M","name":"process_name","pid":{},"tid":0,"args":{{"name":{}}})", group, json_quoted(name)));
}

void TraceEvents::name_row(Row row, std::string_view name) {
  add(fmt::format(R"("ph":"M","name":"thread_name",{},"args":{{"name":{}}})", place_of_row(row), json_quoted(name)));
}

void TraceEvents::span(Row row, std::string_view category, std::string_view name, std::int64_t start, std::int64_t end,
                       std::string_view arguments) {
  add(fmt::format(R"("ph":"X","cat":"{}","name":{},{},"ts":{},"dur":{},"args":{{{}}})", category, json_quoted(name),
                  place_of_row(row), microseconds_text(start), microseconds_text(end - start), arguments));
}

void TraceEvents::note(Row row, std::string_view text, std::int64_t time) {
  add(fmt::format(R"("ph":"i","s":"t","cat":"note","name":{},{},"ts":{})", json_quoted(text), place_of_row(row),
                  microseconds_text(time)));
}

void TraceEvents::counter(int group, std::string_view name, std::int64_t time, std::string_view values) {
  add(fmt::format(R"("ph":"C","name":"{}","pid":{},"tid":0,"ts":{},"args":{{{}}})", name, group,
                  microseconds_text(time), values));
}

std::string TraceEvents::finish(std::string_view members) && {
  text_.insert(0, fmt::format("{{{},\n\"traceEvents\":[\n", members));
  return std::move(text_ += "\n]}\n");
}

}  // namespace warpglass::simt
