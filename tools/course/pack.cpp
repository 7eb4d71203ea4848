#include "tools/course/pack.h"

#include <fmt/ranges.h>

#include <boost/crc.hpp>
#include <nlohmann/json.hpp>

#include "simt/arch/device_file.h"
#include "simt/base/error.h"
#include "simt/base/files.h"
#include "simt/instruments/options.h"
#include "tools/course/solution.h"

namespace warpglass::course {
namespace {

namespace fs = std::filesystem;

constexpr int kPackFormat = 1;

/// All that the solution's figures depend on, in the words of the command line.
std::string settings_of(const simt::DeviceOptions& device) {
  std::string text = "--device " + fs::path(device.device).filename().string();
  for (const auto& [key, value] : device.set) text += fmt::format(" --set {}={}", key, value);
  if (device.mode != Lesson().device.mode) text += fmt::format(" --mode {}", to_string(device.mode));
  if (device.cache_control == simt::CacheControl::All) text += " --cache-control all";
  return text;
}

/// Tells whether the lesson's file has since been changed in a way that matters. A new hint or bound does not.
std::uint32_t checksum_of_task(const Lesson& lesson) {
  boost::crc_32_type checksum;
  const auto add = [&](const auto& items) { checksum.process_bytes(items.data(), items.size() * sizeof items[0]); };
  for (const Trial& trial : lesson.trials) {
    add(fmt::format("{} {}", trial.label, fmt::join(trial.arguments, ",")));
    for (const Array& array : trial.arrays) {
      add(fmt::format("{} {} {} {}", array.name, to_string(array.type), fmt::join(array.shape, ","), array.is_output));
      add(array.initial_bytes());
    }
    for (const TrialLaunch& launch : trial.launches) {
      for (const TrialArgument& argument : launch.arguments) {
        if (const auto* array = std::get_if<ArrayIndex>(&argument)) add(trial.arrays[array->index].name);
        if (const auto* whole = std::get_if<std::int64_t>(&argument)) add(std::to_string(*whole));
        if (const auto* number = std::get_if<double>(&argument)) add(fmt::format("{}", *number));
      }
    }
  }
  for (const Budget& budget : lesson.budgets) add(fmt::format("{} {}", fmt::join(budget.metrics, ","), budget.kernel));
  return checksum.checksum();
}

std::vector<double> figures_of(const Lesson& lesson) {
  std::vector<double> figures(lesson.budgets.size());
  std::ranges::transform(lesson.budgets, figures.begin(), &Budget::solution);
  return figures;
}

/// So that students can try other devices, as they can where there is a solution.
void add_figures_of_built_in_devices(nlohmann::json& figures, Lesson lesson) {
  lesson.trials.erase(lesson.trials.begin(), lesson.trials.end() - 1);
  lesson.device.set.clear();
  for (const std::string_view name : simt::built_in_device_names()) {
    lesson.device.device = name;
    try {
      learn_from_solution(lesson);
      figures[settings_of(lesson.device)] = figures_of(lesson);
    } catch (const Error& error) {
      // The solution needs more than this device has. Whoever chooses it is told that it has no figures.
      if (error.kind() == ErrorKind::Interrupted) throw;
    }
  }
}

std::string expected_bytes(const Lesson& lesson) {
  nlohmann::json packed = {{"format", kPackFormat}, {"task", checksum_of_task(lesson)}};
  for (const Trial& trial : lesson.trials) {
    for (const Array& array : trial.arrays) {
      if (!array.is_output) continue;
      const std::vector<std::byte> bytes = array.bytes_of(array.expected);
      const auto* first = reinterpret_cast<const std::uint8_t*>(bytes.data());
      packed["outputs"].push_back(nlohmann::json::binary({first, first + bytes.size()}));
    }
  }
  if (!lesson.budgets.empty()) add_figures_of_built_in_devices(packed["figures"], lesson.without_hidden_sizes());
  packed["figures"][settings_of(lesson.device)] = figures_of(lesson);
  std::string bytes;
  nlohmann::json::to_cbor(packed, bytes);
  return bytes;
}

/// Only what is named here is handed out, so no note or older solution in the folder goes with it.
std::vector<fs::path> files_to_hand_out(const Lesson& lesson) {
  std::vector<fs::path> files{kLessonFile, lesson.starter().filename()};
  if (exists(lesson.page())) files.push_back(lesson.page().filename());
  if (!lesson.device.device.ends_with(".toml")) return files;
  files.push_back(
      fs::path(lesson.device.device).lexically_normal().lexically_relative(absolute(lesson.folder).lexically_normal()));
  if (*files.back().begin() == "..")
    fail(ErrorKind::Input, "the device {} must lie in the lesson's folder to be packed", lesson.device.device);
  return files;
}

void require_room(const Lesson& packed) {
  std::error_code missing;
  if (!exists(packed.folder, missing) || (is_directory(packed.folder) && fs::is_empty(packed.folder))) return;
  if (is_packed(packed) && !exists(packed.hidden_sizes())) return;
  fail(ErrorKind::Input, "{} is neither empty nor a packed lesson; choose another folder with -o",
       packed.folder.string());
}

}  // namespace

std::vector<std::string> pack(Lesson lesson, const fs::path& folder) {
  if (is_packed(lesson)) fail(ErrorKind::Input, "{} is packed already", lesson.folder.string());
  require_room({.folder = folder});
  if (read_file(lesson.starter()) == read_file(lesson.solution()))
    fail(ErrorKind::Input, "{} is the same as the solution, and would give it away", lesson.starter().string());
  std::map<fs::path, std::string> files;
  for (const fs::path& file : files_to_hand_out(lesson)) files[file] = read_file(lesson.folder / file);
  learn_from_solution(lesson);
  files[lesson.expected().filename()] = expected_bytes(lesson);

  std::vector<std::string> names;
  for (const auto& [file, bytes] : files) {
    std::error_code told_by_writing;
    create_directories((folder / file).parent_path(), told_by_writing);
    write_file(folder / file, bytes);
    names.push_back(file);
  }
  return names;
}

bool is_packed(const Lesson& lesson) {
  std::error_code missing;
  return exists(lesson.expected(), missing) && !exists(lesson.solution(), missing);
}

void read_expected(Lesson& lesson) try {
  const std::string file = lesson.expected();
  const nlohmann::json packed = nlohmann::json::from_cbor(read_file(file));
  if (packed.at("format") != kPackFormat)
    fail(ErrorKind::Input, "{} is from a newer Warpglass; this one reads format {}", file, kPackFormat);
  if (packed.at("task") != checksum_of_task(lesson))
    fail(ErrorKind::Input, "{} has been changed since it was packed", (lesson.folder / kLessonFile).string());
  if (!lesson.hidden_trials.empty())
    fail(ErrorKind::Input, "{} needs the solution, which a packed lesson lacks", lesson.hidden_sizes().string());

  for (std::size_t output = 0; Trial & trial : lesson.trials) {
    for (Array& array : trial.arrays) {
      if (!array.is_output) continue;
      const std::vector<std::uint8_t>& bytes = packed.at("outputs").at(output++).get_binary();
      if (bytes.size() != array.size_in_bytes()) fail(ErrorKind::Input, "{} is damaged", file);
      array.expected = array.values_of(std::as_bytes(std::span(bytes)));
    }
  }
  const std::string settings = settings_of(lesson.device);
  if (!lesson.budgets.empty() && !packed.at("figures").contains(settings)) {
    fail(ErrorKind::Input,
         "this lesson is packed without its solution, and has no figures for {}. Use its own device, or a built-in one "
         "as it is.",
         settings);
  }
  for (std::size_t i = 0; i < lesson.budgets.size(); ++i)
    lesson.budgets[i].solution = packed["figures"][settings].at(i);
} catch (const nlohmann::json::exception&) {
  fail(ErrorKind::Input, "{} is damaged", lesson.expected().string());
}

}  // namespace warpglass::course
