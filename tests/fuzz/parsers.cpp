// Every parser of users' files, as a target of libFuzzer. tools/fuzz builds and runs it.
// A parser may refuse its input with an Error. Any other exception, a crash or a hang is a bug.
#include <cstdlib>
#include <fstream>
#include <iterator>
#include <map>
#include <sstream>

#include "simt/base/npy.h"
#include "simt/cuda/compiler/nvcc_flags.h"
#include "simt/cuda/process.h"
#include "simt/ptx/module.h"
#include "tensor/checkpoint/checkpoint.h"
#include "tools/course/lesson.h"
#include "workloads/data/input_file.h"
#include "workloads/data/labelled_table.h"

namespace warpglass {
namespace {

std::filesystem::path saved_as(const char* name, std::string_view input) {
  static const simt::cuda::TemporaryFolder kFolder;
  std::filesystem::path path = kFolder.path() / name;
  std::ofstream(path) << input;
  return path;
}

workloads::Csv csv_of(std::string_view input) { return {workloads::read_text_file(saved_as("t.csv", input)), "t.csv"}; }

simt::cuda::Words words_of(std::string_view input) {
  std::istringstream text{std::string(input)};
  return {std::istream_iterator<std::string>(text), {}};
}

void parse(std::string_view parser, std::string_view input) {
  static const std::map<std::string_view, void (*)(std::string_view)> kParsers{
      {"ptx", [](std::string_view text) { simt::ptx::parse(text, "t.ptx"); }},
      {"numbers", [](std::string_view text) { workloads::numbers_dataset(csv_of(text), {}); }},
      {"sentences", [](std::string_view text) { workloads::sentences_dataset(csv_of(text), {}); }},
      {"npy", [](std::string_view bytes) { parse_npy(bytes, "t.npy"); }},
      {"checkpoint", [](std::string_view bytes) { load_checkpoint(saved_as("t.safetensors", bytes)); }},
      {"lesson",
       [](std::string_view text) { course::read_lesson(saved_as(course::kLessonFile, text).parent_path(), false); }},
      {"flags", [](std::string_view text) { simt::cuda::parse_nvcc_command(words_of(text)); }},
  };
  kParsers.at(parser)(input);
}

}  // namespace
}  // namespace warpglass

// NOLINTNEXTLINE(readability-identifier-naming): libFuzzer gives the name.
extern "C" int LLVMFuzzerTestOneInput(const char* data, std::size_t size) {
  static const char* const kParser = std::getenv("PARSER");
  try {
    warpglass::parse(kParser, {data, size});
  } catch (const warpglass::Error&) {
    return 0;
  }
  return 0;
}
