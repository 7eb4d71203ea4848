#include <algorithm>

#include "simt/base/error.h"
#include "simt/base/text.h"
#include "tools/debug/arguments.h"
#include "tools/debug/commands.h"
#include "tools/debug/show.h"

namespace warpglass::debug {
namespace {

std::uint64_t index_within(std::string_view level, const Coordinates& coordinates, simt::Dim3 size,
                           std::string_view whole) {
  const std::optional<std::uint64_t> index = linear_index(coordinates, size);
  if (!index) fail(ErrorKind::Input, "there is no {} {}: {}", level, coordinates_text(coordinates), whole);
  return *index;
}

void switch_focus(Session& session, std::string_view arguments) {
  Runner& launch = session.launch();
  const Machine& machine = launch.machine;
  const simt::LaunchConfig& config = machine.grid().config;
  const Thread from = launch.thread();
  std::map<std::string, Coordinates> wanted = parse_coordinates(arguments);
  if (wanted.empty()) return show_place(session);

  WarpId id = id_of(from.warp);
  std::optional<unsigned> lane;
  const std::uint32_t warps = machine.grid().warps_per_block();
  if (wanted.contains("block"))
    id.block = index_within("block", wanted["block"], config.grid, "the grid is " + to_string(config.grid));
  if (wanted.contains("warp"))
    id.warp = index_within("warp", wanted["warp"], {warps}, fmt::format("a block has {}", warps));
  if (wanted.contains("thread")) {
    const std::uint64_t thread =
        index_within("thread", wanted["thread"], config.block, "a block is " + to_string(config.block));
    id.warp = thread / simt::kWarpSize;
    lane = thread % simt::kWarpSize;
  }
  if (wanted.contains("lane")) {
    const auto lanes = static_cast<std::uint32_t>(
        std::min<std::uint64_t>(simt::kWarpSize, config.block.volume() - id.warp * simt::kWarpSize));
    lane = index_within("lane", wanted["lane"], {lanes}, fmt::format("the warp has {}", lanes));
  }

  const Warp* warp = machine.find(id);
  if (warp != nullptr && wanted.size() == 1 && wanted.contains("block") && warp->live() == 0) {
    warp = &*std::ranges::find_if(warp->block.warps, [](const Warp& other) { return other.live() != 0; });
    id = id_of(*warp);
  }
  const char* gone = warp == nullptr                            ? "block"
                     : warp->live() == 0                        ? "warp"
                     : lane && path_of(*warp, *lane) == nullptr ? "thread"
                                                                : nullptr;
  if (gone != nullptr && machine.has_started(id.block)) {
    fail(ErrorKind::Input, "that {} has finished. To see it run, 'rewind' and switch to it then", gone);
  }
  if (!machine.has_started(id.block) && machine.fault())
    fail(ErrorKind::Input, "the launch failed before that block started");
  launch.focus_on(id, lane);
  show_place(session);
}

void switch_by(Session& session, std::string_view level, std::string_view arguments) {
  switch_focus(session, arguments.empty() ? "" : fmt::format("{} {}", level, arguments));
}

void show_backtrace(Session& session, std::string_view arguments) {
  Thread thread = session.launch().thread();
  const std::size_t count = thread.backtrace().size();
  const std::size_t shown = arguments.empty() ? count : std::min<std::size_t>(count, parse_times(arguments));
  for (thread.frame = 0; thread.frame < shown; ++thread.frame) say("{}", frame_text(thread, true));
}

void select_frame(Session& session, std::int64_t number) {
  Runner& launch = session.launch();
  const auto count = static_cast<std::int64_t>(launch.thread().backtrace().size());
  if (number < 0 || number >= count) fail(ErrorKind::Input, "there is no such frame; they go from 0 to {}", count - 1);
  launch.frame = number;
  say("{}", frame_text(launch.thread(), true));
  show_line(session, launch.thread());
}

template <int kDirection>
void move_frame(Session& session, std::string_view arguments) {
  const auto from = static_cast<std::int64_t>(session.launch().frame);
  const std::int64_t wanted = from + kDirection * static_cast<std::int64_t>(parse_times(arguments));
  // As in gdb, it goes as far as it can, and fails only if it cannot move.
  const auto nearest = std::clamp<std::int64_t>(wanted, 0, std::ssize(session.launch().thread().backtrace()) - 1);
  select_frame(session, nearest == from ? wanted : nearest);
}

}  // namespace

Commands focus_commands() {
  static constexpr auto kCommands = std::to_array<Command>({
      {"warp", "[N]", "switch to a warp of this block",
       [](Session& session, std::string_view words) { switch_by(session, "warp", words); }},
      {"lane", "[N]", "switch to a lane of this warp, also one that waits",
       [](Session& session, std::string_view words) { switch_by(session, "lane", words); }},
      {"thread t", "[N | X,Y,Z]", "switch to a thread of this block",
       [](Session& session, std::string_view words) { switch_by(session, "thread", words); }},
      {"block", "[N | X,Y,Z]", "switch to a block, and start it if need be\nThese four combine: block 2 thread 37.",
       [](Session& session, std::string_view words) { switch_by(session, "block", words); }},
      {"cuda", "block B thread T", "the same, as cuda-gdb spells it", switch_focus},
      {"backtrace bt where", "[N]", "show this thread's calls", show_backtrace},
      {"frame f", "[N]", "select one of them, or show the selected one",
       [](Session& session, std::string_view words) {
         select_frame(session, static_cast<std::int64_t>(words.empty() ? session.launch().frame
                                                                       : parse_count("the frame", words)));
       }},
      {"up", "[N]", "select the caller", move_frame<1>, true},
      {"down", "[N]", "select the callee", move_frame<-1>, true},
  });
  return kCommands;
}

}  // namespace warpglass::debug
