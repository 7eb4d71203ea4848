#include "simt/arch/occupancy.h"

#include <nlohmann/json.hpp>

#include "simt/base/error.h"
#include "simt/instruments/profile/format.h"
#include "simt/instruments/profile/json.h"
#include "simt/instruments/profile/metrics.h"
#include "simt/instruments/profile/table.h"
#include "tools/cli/commands.h"
#include "tools/cli/shared_options.h"

namespace warpglass::cli {
namespace {

struct ResourceUse {
  std::string_view key;  ///< As Occupancy::limited_by spells it.
  std::string_view title;
  std::uint32_t per_block;
  std::uint32_t per_sm;
  std::uint32_t limit;
};

std::vector<ResourceUse> resource_uses(const simt::DeviceSpec& device, const simt::BlockResources& block,
                                       const simt::Occupancy& fit) {
  return {
      {"blocks", "block slots", 1, device.max_blocks_per_sm, fit.limit_blocks},
      {"warps", "warp slots", simt::ceil_div(block.threads, simt::kWarpSize), device.max_warps_per_sm, fit.limit_warps},
      {"registers", "registers", fit.allocated_registers, device.registers_per_sm, fit.limit_registers},
      {"shared", "shared bytes", fit.allocated_shared_bytes, device.shared_carveouts_kib.back() * simt::kKiB,
       fit.limit_shared},
  };
}

std::string occupancy_notes(const simt::DeviceSpec& device, const simt::BlockResources& block,
                            const simt::Occupancy& fit) {
  std::string notes = "A block's needs are rounded up as the hardware allocates them";
  if (device.shared_reserved_per_block > 0) {
    notes += fmt::format(", and include {} shared bytes for the driver",
                         simt::format_count(device.shared_reserved_per_block));
  }
  notes += '.';
  if (fit.limit_warps == 0) notes += fmt::format(" A block has at most {} threads.", device.max_threads_per_block);
  if (block.registers_per_thread > device.max_registers_per_thread) {
    notes += fmt::format(" A thread has at most {} registers.", device.max_registers_per_thread);
  }
  if (fit.limit_shared > 0 && block.shared_bytes > device.shared_without_opt_in_kib * simt::kKiB) {
    notes += fmt::format(" Over {} KiB of shared memory, a kernel must opt in with cudaFuncSetAttribute.",
                         device.shared_without_opt_in_kib);
  }
  return simt::wrapped(notes);
}

std::string occupancy_text(const simt::DeviceSpec& device, const simt::BlockResources& block,
                           const simt::Occupancy& fit) {
  using simt::format_count;
  const Painter paint = Painter::for_stream(stdout);
  simt::Table table("Resource", {{"Per block"}, {"Per SM"}, {"Blocks that fit"}, {"", simt::Table::Align::Left}});
  for (const ResourceUse& use : resource_uses(device, block, fit)) {
    table.add_row(use.title, {format_count(use.per_block), format_count(use.per_sm),
                              use.limit == simt::Occupancy::kUnlimited ? "any" : format_count(use.limit),
                              use.limit == fit.blocks_per_sm ? paint(Style::Cyan, "<- the limit") : ""});
  }
  const std::string verdict =
      fit.blocks_per_sm == 0
          ? paint(Style::Red, "no such block fits on an SM, so the launch would fail")
          : fmt::format("{} and {} of {} warps per SM, {}", simt::format_counted(fit.blocks_per_sm, "block", "blocks"),
                        fit.warps_per_sm, device.max_warps_per_sm,
                        paint(Style::Bold, fmt::format("{:.4g}% occupancy",
                                                       simt::percent(fit.warps_per_sm, device.max_warps_per_sm))));
  return fmt::format("{}: {}; limited by {}.\n\n{}\n{}", simt::printable(device.name), verdict,
                     join_words(fit.limited_by(), "and"), table.text(paint), occupancy_notes(device, block, fit));
}

simt::Json occupancy_json(const simt::DeviceSpec& device, const simt::BlockResources& block,
                          const simt::Occupancy& fit) {
  simt::Json json = {{"format", simt::kJsonFormat},
                     {"device", {{"name", device.name}}},
                     {"blocks_per_sm", fit.blocks_per_sm},
                     {"warps_per_sm", fit.warps_per_sm},
                     {"occupancy_percent", simt::percent(fit.warps_per_sm, device.max_warps_per_sm)},
                     {"limited_by", fit.limited_by()}};
  for (const ResourceUse& use : resource_uses(device, block, fit)) {
    json["limits"][std::string(use.key)] =
        use.limit == simt::Occupancy::kUnlimited ? simt::Json() : simt::Json(use.limit);
  }
  return json;
}

}  // namespace

int occupancy_command(CommandLine& line) {
  constexpr std::uint32_t kMost = 1U << 30;
  std::optional<std::uint32_t> threads;
  simt::BlockResources block{.registers_per_thread = 32};
  simt::SimulationOptions options;
  line.usage("--block N [--registers N] [--shared BYTES] [OPTIONS]");
  line.option("block", "N", threads, "threads in a block", 1, kMost);
  line.option("registers", "N", block.registers_per_thread, "registers of each thread", 0, kMost);
  line.option("shared", "BYTES", block.shared_bytes, "shared memory of a block, static and dynamic", 0, kMost);
  add_device_options(line, options);
  add_json_option(line, options.json, "write the result as JSON");
  line.epilogue("Example:\n  warpglass occupancy --block 256 --registers 64 --shared 8192 --device t4");
  line.parse();
  if (!threads) line.usage_error("--block is missing");
  block.threads = *threads;

  const simt::DeviceSpec device = simt::load_device(options.device.device, options.device.set);
  const simt::Occupancy fit = simt::occupancy(device, block);
  print_and_save(occupancy_text(device, block, fit), options.json, simt::json_text(occupancy_json(device, block, fit)));
  return 0;
}

}  // namespace warpglass::cli
