#include "simt/cuda/nvrtc/options.h"

#include <algorithm>
#include <array>

#include "simt/base/error.h"
#include "simt/base/text.h"

namespace warpglass::simt::cuda::nvrtc {
namespace {

enum class Takes { Nothing, Word, Attached, Refused };

struct Parsed {
  Options options;
  Words for_nvcc;
};

using Text = const std::string&;

void pass_to_nvcc(Parsed& parsed, Text name, Text value) {
  parsed.for_nvcc.push_back(value.empty() ? "--" + name : fmt::format("--{}={}", name, value));
}

struct Option {
  std::string_view names;  ///< Without dashes, between spaces.
  Takes takes = Takes::Nothing;
  void (*apply)(Parsed& parsed, Text name, Text value) = [](Parsed&, Text, Text) {};
};

void define_unless(Parsed& parsed, Text name, Text value, const char* macro) {
  constexpr auto kNames = std::to_array<std::string_view>({"false", "true"});
  if (parse_choice("--" + name, value, kNames) == 0) pass_to_nvcc(parsed, "D", macro);
}

void set_architecture(Parsed& parsed, Text name, Text value) {
  parsed.options.makes_cubin = value.starts_with("sm_");
  if (!parsed.options.makes_cubin && !value.starts_with("compute_"))
    fail(ErrorKind::Input, "'{}' is not a GPU architecture, such as sm_80 or compute_80", value);
  pass_to_nvcc(parsed, name, value);
}

void set_dialect(Parsed& parsed, Text name, Text value) {
  constexpr auto kNames = std::to_array<std::string_view>({"c++03", "c++11", "c++14", "c++17", "c++20"});
  parse_choice("--std", value, kNames);
  pass_to_nvcc(parsed, name, value);
}

// clang-format off
constexpr auto kOptions = std::to_array<Option>({
    {"device-c dc device-w dw device-debug G use_fast_math disable-warnings w", Takes::Nothing, pass_to_nvcc},
    {"relocatable-device-code rdc dopt ptxas-options Xptxas maxrregcount ftz prec-sqrt prec-div fmad", Takes::Word, pass_to_nvcc},
    {"define-macro D undefine-macro U", Takes::Attached, pass_to_nvcc},
    {"include-path I", Takes::Attached, [](Parsed& p, Text, Text v) { pass_to_nvcc(p, "I", v); }},
    {"gpu-architecture arch", Takes::Word, set_architecture},
    {"std", Takes::Word, set_dialect},
    {"pre-include include", Takes::Word, [](Parsed& p, Text, Text v) { p.options.pre_includes.push_back(v); }},
    {"no-source-include", Takes::Nothing, [](Parsed& p, Text, Text) { p.options.searches_source_folder = false; }},
    {"device-as-default-execution-space default-device", Takes::Nothing, [](Parsed& p, Text, Text) { p.options.device_is_default = true; }},
    {"builtin-move-forward", Takes::Word, [](Parsed& p, Text n, Text v) { define_unless(p, n, v, "__WG_NO_MOVE_FORWARD"); }},
    {"builtin-initializer-list", Takes::Word, [](Parsed& p, Text n, Text v) { define_unless(p, n, v, "__WG_NO_INITIALIZER_LIST"); }},
    {"device-int128", Takes::Nothing, [](Parsed& p, Text, Text) { pass_to_nvcc(p, "D", "__CUDACC_RTC_INT128__"); }},

    // These are always so, or are about NVIDIA's own messages and how fast it compiles. No kernel can tell.
    {"generate-line-info lineinfo minimal no-cache pch display-error-number err-no no-display-error-number no-err-no "
     "Wno-deprecated-gpu-targets"},
    {"modify-stack-limit frandom-seed pch-dir pch-verbose pch-messages instantiate-templates-in-pch diag-error "
     "diag-suppress diag-warn brief-diagnostics brief-diag split-compile", Takes::Word},

    {"extensible-whole-program ewp Ofast-compile Ofc extra-device-vectorization dlink-time-opt dlto gen-opt-lto optix-ir "
     "jump-table-density jtd device-stack-protector create-pch use-pch restrict device-float128 optimization-info "
     "opt-info time fdevice-syntax-only fdevice-time-trace", Takes::Refused},
});
// clang-format on

const Option* find_option(std::string_view name) {
  const auto* found = std::ranges::find_if(
      kOptions, [&](const Option& option) { return std::ranges::count(split(option.names, ' '), name) != 0; });
  return found == kOptions.end() ? nullptr : found;
}

}  // namespace

Options parse_options(const Words& words) {
  Parsed parsed;
  for (auto word = words.begin(); word != words.end(); ++word) {
    const std::string_view whole = trim(*word);
    if (whole.empty()) continue;
    const std::string_view bare = whole.substr(whole.starts_with("--") ? 2 : 1);
    // A value follows "=" or a space, is the next word, or as in -DNAME is attached.
    const std::size_t end = std::min(bare.find_first_of("= "), bare.size());
    std::string name(bare.substr(0, end));
    std::string value(trim(bare.substr(std::min(end + 1, bare.size()))));
    const Option* option = find_option(name);
    if (const Option* letter = find_option(bare.substr(0, 1)); !option && letter && letter->takes == Takes::Attached) {
      option = letter;
      name = bare.substr(0, 1);
      value = bare.substr(1);
    }
    if (option == nullptr || !whole.starts_with('-') || (option->takes == Takes::Nothing && !value.empty()))
      fail(ErrorKind::Input, "unrecognized option {} found", whole);
    if (option->takes == Takes::Refused)
      fail(ErrorKind::Unsupported, "NVRTC's option {} is not supported; remove it", whole);
    if (option->takes != Takes::Nothing && value.empty()) {
      if (word + 1 != words.end()) value = *++word;
      if (value.empty()) fail(ErrorKind::Input, "{} needs a value", whole);
    }
    option->apply(parsed, name, value);
  }
  NvccCommand& nvcc = parsed.options.nvcc = parse_nvcc_command(parsed.for_nvcc);
  Words& flags = nvcc.options.preprocessor;
  // Hand-written type traits declare functions of "...".
  flags = Words{"-D__CUDACC_RTC__", "-Xclang", "-fcuda-allow-variadic-functions"} + flags;
  if (nvcc.options.relocatable) flags.emplace_back("-D__CUDACC_RDC__");
  if (nvcc.options.debug_device) flags.emplace_back("-D__CUDACC_DEBUG__");
  return parsed.options;
}

}  // namespace warpglass::simt::cuda::nvrtc
