// nvidia-smi. Each process has a simulated device of its own, so the one that this shows is always idle.

#include <fmt/chrono.h>
#include <fmt/format.h>

#include <algorithm>
#include <ctime>

#include "simt/arch/product.h"
#include "simt/base/error.h"
#include "simt/base/terminal.h"
#include "simt/base/text.h"
#include "simt/cuda/toolkit.h"
#include "simt/instruments/options.h"
#include "simt/instruments/profile/format.h"
#include "tools/stand_ins/tool_flags.h"

namespace warpglass::stand_ins {
namespace {

// As cudaGetDeviceProperties gives them.
constexpr const char* kUuid = "GPU-00000000-0000-0000-0000-000000000000";
constexpr const char* kBusId = "00000000:00:00.0";

struct Field {
  std::string_view names;  ///< Between spaces. The first is the one that the heading shows.
  std::string value;       ///< Empty for what is not simulated.
  std::string_view unit;
};

std::vector<Field> fields_of(const simt::DeviceSpec& device) {
  const std::string memory = std::to_string(device.memory_mib);
  const std::string clock = std::to_string(device.clock_mhz);
  const std::string memory_clock = fmt::format("{:.0f}", simt::memory_clock_khz(device) / 1000);
  return {{"timestamp", fmt::format("{:%Y/%m/%d %H:%M:%S}.000", fmt::localtime(std::time(nullptr)))},
          {"name gpu_name", simt::product_name(device) + " (simulated)"},
          {"index", "0"},
          {"count", "1"},
          {"uuid gpu_uuid", kUuid},
          {"pci.bus_id gpu_bus_id", kBusId},
          {"compute_cap", device.compute_capability},
          {"compute_mode", "Default"},
          {"memory.total", memory, "MiB"},
          {"memory.reserved", "0", "MiB"},
          {"memory.used", "0", "MiB"},
          {"memory.free", memory, "MiB"},
          {"utilization.gpu", "0", "%"},
          {"utilization.memory", "0", "%"},
          {"clocks.current.graphics clocks.gr", clock, "MHz"},
          {"clocks.current.sm clocks.sm", clock, "MHz"},
          {"clocks.current.memory clocks.mem", memory_clock, "MHz"},
          {"clocks.max.graphics clocks.max.gr", clock, "MHz"},
          {"clocks.max.sm", clock, "MHz"},
          {"clocks.max.memory clocks.max.mem", memory_clock, "MHz"},
          {"driver_version"},
          {"vbios_version"},
          {"serial gpu_serial"},
          {"pstate"},
          {"persistence_mode"},
          {"ecc.mode.current"},
          {"mig.mode.current"},
          {"pcie.link.gen.current"},
          {"pcie.link.gen.max"},
          {"pcie.link.width.current"},
          {"pcie.link.width.max"},
          {"temperature.gpu"},
          {"temperature.memory"},
          {"fan.speed", "", "%"},
          {"power.draw", "", "W"},
          {"power.limit", "", "W"},
          {"power.max_limit", "", "W"}};
}

const Field& field_named(const std::vector<Field>& fields, std::string_view name) {
  std::vector<std::string_view> known;
  for (const Field& field : fields) {
    for (const std::string_view each : split(field.names, ' ')) {
      if (each == name) return field;
      known.push_back(each);
    }
  }
  fail(ErrorKind::Input, "field \"{}\" is not a valid field to query{}\n'nvidia-smi --help-query-gpu' lists them.",
       name, suggestion(name, known));
}

std::string value_text(const Field& field, bool with_unit = true) {
  if (field.value.empty()) return "[N/A]";
  return with_unit && !field.unit.empty() ? fmt::format("{} {}", field.value, field.unit) : field.value;
}

std::string csv_text(const std::vector<Field>& fields, const Words& names, const Words& format) {
  Words headings;
  Words values;
  for (const std::string& name : names) {
    const Field& field = field_named(fields, name);
    const std::string_view heading = split(field.names, ' ').front();
    headings.push_back(field.unit.empty() ? std::string(heading) : fmt::format("{} [{}]", heading, field.unit));
    values.push_back(value_text(field, std::ranges::count(format, "nounits") == 0));
  }
  return (std::ranges::count(format, "noheader") == 0 ? fmt::format("{}\n", fmt::join(headings, ", ")) : "") +
         fmt::format("{}\n", fmt::join(values, ", "));
}

std::string now_text() { return fmt::format("{:%a %b %e %H:%M:%S %Y}", fmt::localtime(std::time(nullptr))); }

std::string table_text(const simt::DeviceSpec& device) {
  return fmt::format(R"({}
+-----------------------------------------------------------------------------------------+
| NVIDIA-SMI (Warpglass)            Driver Version: N/A            CUDA Version: {:<9}|
|-----------------------------------------+------------------------+----------------------+
| GPU  Name                 Persistence-M | Bus-Id          Disp.A | Volatile Uncorr. ECC |
| Fan  Temp   Perf          Pwr:Usage/Cap |           Memory-Usage | GPU-Util  Compute M. |
|                                         |                        |               MIG M. |
|=========================================+========================+======================|
|   0  {:<30} N/A |   {} Off |                  N/A |
| N/A   N/A   N/A             N/A /   N/A |       0MiB / {:>6}MiB |      0%      Default |
|                                         |                        |                  N/A |
+-----------------------------------------+------------------------+----------------------+

+-----------------------------------------------------------------------------------------+
| Processes:                                                                              |
|  GPU   GI   CI              PID   Type   Process name                        GPU Memory |
|        ID   ID                                                               Usage      |
|=========================================================================================|
|  No running processes found                                                             |
+-----------------------------------------------------------------------------------------+
)",
                     now_text(), simt::cuda::kCudaRelease, simt::printable(simt::product_name(device), 30), kBusId,
                     device.memory_mib);
}

/// For -q. `shown` are the parts that -d names, or none for all.
std::string log_text(const std::vector<Field>& fields, const Words& shown) {
  struct Part {
    std::string_view display, heading;
    std::vector<std::pair<std::string_view, std::string_view>> rows;
  };
  const std::vector<Part> parts{
      {"", "", {{"Product Name", "name"}, {"GPU UUID", "uuid"}}},
      {"memory", "FB Memory Usage", {{"Total", "memory.total"}, {"Used", "memory.used"}, {"Free", "memory.free"}}},
      {"compute", "", {{"Compute Mode", "compute_mode"}}},
      {"utilization", "Utilization", {{"GPU", "utilization.gpu"}, {"Memory", "utilization.memory"}}},
      {"temperature", "Temperature", {{"GPU Current Temp", "temperature.gpu"}}},
      {"power", "GPU Power Readings", {{"Power Draw", "power.draw"}, {"Current Power Limit", "power.limit"}}},
      {"clock", "Clocks", {{"Graphics", "clocks.gr"}, {"SM", "clocks.sm"}, {"Memory", "clocks.mem"}}},
      {"clock", "Max Clocks", {{"Graphics", "clocks.max.gr"}, {"SM", "clocks.max.sm"}, {"Memory", "clocks.max.mem"}}}};
  for (const std::string& display : shown) {
    if (std::ranges::count(parts, display, &Part::display) == 0)
      fail(ErrorKind::Unsupported, "nvidia-smi's -d {} is not supported", display);
  }
  const auto row = [](int indent, std::string_view label, std::string_view value) {
    return fmt::format("{:{}}{:<{}}: {}\n", "", indent, label, 42 - indent, value == "[N/A]" ? "N/A" : value);
  };
  std::string text = "\n==============NVSMI LOG==============\n\n" + row(0, "Timestamp", now_text()) +
                     row(0, "Driver Version", "N/A") + row(0, "CUDA Version", simt::cuda::kCudaRelease) + '\n' +
                     row(0, "Attached GPUs", "1") + fmt::format("GPU {}\n", kBusId);
  for (const Part& part : parts) {
    if (!shown.empty() && std::ranges::count(shown, part.display) == 0) continue;
    if (!part.heading.empty()) text += fmt::format("    {}\n", part.heading);
    for (const auto& [label, name] : part.rows)
      text += row(part.heading.empty() ? 4 : 8, label, value_text(field_named(fields, name)));
  }
  return text;
}

}  // namespace

int nvidia_smi(const Words& arguments) {
  bool lists = false, logs = false, lists_fields = false, shows_version = false;
  std::string query, process_query, format, display, id = "0";
  ToolFlags flags("nvidia-smi", "Usage: warpglass smi [OPTIONS]\n\nDescribes the simulated GPU.\n\n");
  flags.flag("-L --list-gpus", "one line for the GPU", lists);
  flags.flag("-q --query", "its memory, clocks and so on, as a list", logs);
  flags.text("-d --display", "MEMORY,CLOCK,...", "only these parts of that list", display);
  flags.text("--query-gpu", "FIELD,...", "these fields, with --format", query);
  flags.flag("--help-query-gpu", "list the fields", lists_fields);
  flags.text("--query-compute-apps", "FIELD,...", "the running processes, of which there are none", process_query);
  flags.text("--format", "csv[,noheader][,nounits]", "the form of a query's answer", format);
  flags.text("-i --id", "0", "there is one GPU", id);
  flags.flag("--version", "the version of CUDA", shows_version);
  flags.lacks(
      "-l --loop -lms --loop-ms -x --xml-format -f --filename -pm --persistence-mode -pl --power-limit -lgc "
      "--lock-gpu-clocks -rgc -lmc -rmc -ac --applications-clocks -c --compute-mode -e -r --gpu-reset -mig");
  if (const Words rest = flags.parse(arguments); !rest.empty()) flags.refuse(rest.front());
  if (flags.shows_help()) return 0;
  if (id != "0" && id != kUuid && id != kBusId) fail(ErrorKind::Input, "there is no GPU {}; the only one is 0", id);
  if (!display.empty() && !logs) fail(ErrorKind::Input, "-d needs -q");

  const simt::DeviceOptions options = simt::options_from_environment().device;
  const simt::DeviceSpec device = simt::load_device(options.device, options.set);
  const std::vector<Field> fields = fields_of(device);
  const Words form = comma_separated(format);
  const bool is_query = !query.empty() || !process_query.empty();
  constexpr auto kForms = std::to_array<std::string_view>({"csv", "noheader", "nounits"});
  for (const std::string& word : form) parse_choice("--format", word, kForms);
  if (is_query != (std::ranges::count(form, "csv") != 0))
    fail(ErrorKind::Input, "a query and --format=csv go together");

  std::string text;
  if (lists_fields) {
    for (const Field& field : fields) text += fmt::format("{}{}\n", field.names, field.value.empty() ? " (N/A)" : "");
  } else if (!query.empty()) {
    text = csv_text(fields, comma_separated(query), form);
  } else if (is_query) {
    if (std::ranges::count(form, "noheader") == 0)
      text = fmt::format("{}\n", fmt::join(comma_separated(process_query), ", "));
  } else if (lists) {
    text = fmt::format("GPU 0: {} (UUID: {})\n", field_named(fields, "name").value, kUuid);
  } else if (shows_version) {
    text = fmt::format("CUDA Version        : {}\n", simt::cuda::kCudaRelease);
  } else {
    text = logs ? log_text(fields, comma_separated(to_lower(display))) : table_text(device);
  }
  // Scripts count the lines of a query and of the list.
  fmt::print(is_query || lists ? stderr : stdout,
             "Simulated by Warpglass: there is no GPU here. N/A is not modelled.\n");
  fmt::print("{}", text);
  return 0;
}

}  // namespace warpglass::stand_ins
