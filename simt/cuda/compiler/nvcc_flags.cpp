#include "simt/cuda/compiler/nvcc_flags.h"

#include <algorithm>
#include <array>
#include <boost/program_options/parsers.hpp>

#include "simt/base/error.h"
#include "simt/base/files.h"
#include "simt/base/text.h"

namespace warpglass::simt::cuda {
namespace {

using Goal = NvccCommand::Goal;
using Value = const std::string&;

enum class Takes {
  Nothing,
  Word,      ///< "-arch sm_80" or "-arch=sm_80"
  Attached,  ///< Also "-Ipath".
  Refused,   ///< Nvcc has it, and we cannot give it its effect.
};

struct NvccFlag {
  std::string_view names;  ///< Without dashes, between spaces. As in nvcc, either may have one dash or two.
  Takes takes = Takes::Nothing;
  void (*apply)(NvccCommand& command, Value value) = [](NvccCommand&, Value) {};
};

/// nvcc takes lists, as in `-Xcompiler -Wall,-fopenmp` and `-lm,z`. A shell then reads what goes to other tools.
Words items_of(Value list, const char* separators = ",") {
  Words items{""};
  for (std::size_t i = 0; i < list.size(); ++i) {
    if (list.compare(i, 2, "\\,") == 0) {
      items.back() += list[++i];
    } else if (std::string_view(separators).find(list[i]) != std::string_view::npos) {
      items.emplace_back();
    } else {
      items.back() += list[i];
    }
  }
  std::erase(items, "");
  return items;
}

void add_each(Words& flags, const char* flag, const Words& items) {
  for (const std::string& item : items) flags = flags + Words{flag, item};
}

void add_include_folders(NvccCommand& command, const char* flag, Value list) {
  for (Value folder : items_of(list)) command.options.add_include_folder(flag, folder);
}

void add_host_flag(NvccCommand& command, Value flag) {
  const bool is_macro_or_path = flag.size() > 2 && (flag.starts_with("-D") || flag.starts_with("-I"));
  if (flag.starts_with("-std=")) {
    command.options.standard = flag.substr(5);
  } else if (flag.starts_with("-Wl,") || flag == "-shared" || flag == "-rdynamic") {
    command.options.linker.push_back(flag);
  } else if (!flag.starts_with("-Werror") && flag != "-fPIE") {  // Clang's warnings are not those the author has met.
    (is_macro_or_path ? command.options.preprocessor : command.options.host).push_back(flag);
  }
}

void set_standard(NvccCommand& command, Value standard) {
  command.options.standard = standard == "c++03" || standard == "c++98" ? "c++11" : standard;
}

void set_language(NvccCommand& command, Value name) {
  constexpr auto kNames = std::to_array<std::string_view>({"cu", "c++", "c"});
  command.language = static_cast<Language>(parse_choice("-x", name, kNames));
}

template <Goal Chosen>
void set_goal(NvccCommand& command, Value /*none*/) {
  command.goal = Chosen;
}

bool is_true(std::string_view flag, Value text) {
  constexpr auto kNames = std::to_array<std::string_view>({"false", "true"});
  return parse_choice(flag, text, kNames) == 1;
}

/// "sm_75" and "compute_90a" give 75 and 90. The names that stand for the device's own give nothing.
void add_architecture(NvccCommand& command, Value name) {
  if (name == "native" || name == "all" || name == "all-major") return;
  const std::size_t digits = name.find('_') + 1;
  const std::string_view kind = std::string_view(name).substr(0, digits);
  if (kind != "sm_" && kind != "compute_" && kind != "lto_")
    fail(ErrorKind::Input, "'{}' is not a GPU architecture, such as sm_80 or compute_80", name);
  const std::string number = name.substr(digits, name.find_first_of("af", digits) - digits);
  command.options.architectures.push_back(parse_count("the number in " + name, number, 10, 999));
}

/// "arch=compute_75,code=sm_75". Device code is compiled for `arch`, and `code` only says which forms of it to keep.
void add_code_generation(NvccCommand& command, Value specification) {
  const Words items = items_of(specification, ",\"'");
  const auto arch = std::ranges::find_if(items, [](Value item) { return item.starts_with("arch="); });
  if (arch == items.end()) fail(ErrorKind::Input, "-gencode needs arch=compute_XY, which '{}' lacks", specification);
  add_architecture(command, arch->substr(arch->find('=') + 1));
}

void set_default_stream(NvccCommand& command, Value name) {
  constexpr auto kNames = std::to_array<std::string_view>({"per-thread", "legacy", "null"});
  if (parse_choice("-default-stream", name, kNames) == 0)
    command.options.preprocessor.emplace_back("-DCUDA_API_PER_THREAD_DEFAULT_STREAM");
}

void set_register_cap(NvccCommand& command, Value count) {
  command.options.max_registers = parse_count("-maxrregcount", count, 0, 1024);
}

[[noreturn]] void refuse_flag(std::string_view flag) {
  fail(ErrorKind::Unsupported, "nvcc's option {} is not supported; remove it", flag);
}

void add_ptxas_flags(NvccCommand& command, Value list) {
  const Words flags = items_of(list, ", =\"'");
  for (auto flag = flags.begin(); flag != flags.end(); ++flag) {
    const std::string name = flag->substr(std::min(flag->find_first_not_of('-'), flag->size()));
    const std::string value = flag + 1 == flags.end() || flag[1].starts_with('-') ? "" : *++flag;
    const std::string setting = name + value;
    if (name == "v" || name == "verbose") {
      command.resources.usage = true;
    } else if (name.starts_with("warn-")) {
      command.resources.spills |= name.ends_with("-spills");
      command.resources.local_memory |= name.ends_with("mem-usage") || name.ends_with("memory-usage");
    } else if (setting == "O0" || setting == "opt-level0") {
      command.options.optimises_ptx = false;
    } else if (name == "maxrregcount") {
      set_register_cap(command, value);
    } else if (setting != "O3" && setting != "opt-level3" && setting != "dlcmca" && setting != "def-load-cacheca") {
      refuse_flag(fmt::format("-Xptxas -{}{}{}", name, value.empty() ? "" : "=", value));  // Those are its defaults.
    }
  }
}

/// For a tool that we do not run: its options may only be about its messages or about compression.
void check_tool_flags(NvccCommand& /*command*/, Value list) {
  for (Value flag : items_of(list, ", \"'")) {
    const auto has = [&](const char* part) { return flag.find(part) != std::string::npos; };
    const bool is_harmless = std::ranges::any_of(std::array{"diag", "warn", "error", "verbose", "compress"}, has);
    if (flag.starts_with('-') && flag != "-v" && flag != "-w" && !is_harmless) refuse_flag(flag);
  }
}

// clang-format off
constexpr auto kNvccFlags = std::to_array<NvccFlag>({
    {"c compile dw device-w", Takes::Nothing, set_goal<Goal::Objects>},
    {"dc device-c", Takes::Nothing, [](auto& c, Value) { c.goal = Goal::Objects; c.options.relocatable = true; }},
    {"rdc relocatable-device-code", Takes::Word, [](auto& c, Value v) { c.options.relocatable = is_true("-rdc", v); }},
    {"ptx", Takes::Nothing, set_goal<Goal::Ptx>},
    {"cubin", Takes::Nothing, [](auto& c, Value) { c.goal = Goal::Ptx; c.ptx_extension = ".cubin"; }},
    {"fatbin", Takes::Nothing, [](auto& c, Value) { c.goal = Goal::Ptx; c.ptx_extension = ".fatbin"; }},
    {"dlink device-link", Takes::Nothing, set_goal<Goal::DeviceLink>},
    {"lib", Takes::Nothing, set_goal<Goal::Archive>},
    {"E preprocess", Takes::Nothing, set_goal<Goal::Preprocessed>},
    {"M generate-dependencies", Takes::Nothing, set_goal<Goal::Dependencies>},
    {"MM generate-nonsystem-dependencies", Takes::Nothing, [](auto& c, Value) { c.goal = Goal::Dependencies; c.omits_system_headers = true; }},
    {"V version", Takes::Nothing, set_goal<Goal::Version>},
    {"h help", Takes::Nothing, set_goal<Goal::Help>},
    {"run", Takes::Nothing, [](auto& c, Value) { c.run = true; }},
    {"run-args", Takes::Word, [](auto& c, Value v) { c.run_arguments = c.run_arguments + items_of(v, ", "); }},
    {"v verbose", Takes::Nothing, [](auto& c, Value) { c.verbose = true; }},
    {"w disable-warnings", Takes::Nothing, [](auto& c, Value) { c.quiet = true; }},
    {"G device-debug", Takes::Nothing, [](auto& c, Value) { c.options.debug_device = true; }},
    {"g debug", Takes::Nothing, [](auto& c, Value) { c.options.host.emplace_back("-g"); }},
    {"use_fast_math use-fast-math", Takes::Nothing, [](auto& c, Value) { c.options.fast_math = true; }},
    {"shared", Takes::Nothing, [](auto& c, Value) { c.options.linker.emplace_back("-shared"); }},
    {"MD generate-dependencies-with-compile", Takes::Nothing, [](auto& c, Value) { c.writes_dependencies = true; }},
    {"MMD generate-nonsystem-dependencies-with-compile", Takes::Nothing, [](auto& c, Value) { c.writes_dependencies = c.omits_system_headers = true; }},
    {"MP generate-dependency-targets", Takes::Nothing, [](auto& c, Value) { c.writes_phony_targets = true; }},
    {"MF dependency-output", Takes::Word, [](auto& c, Value v) { c.dependency_file = v; }},
    {"MT dependency-target-name", Takes::Word, [](auto& c, Value v) { c.dependency_target = v; }},
    {"x", Takes::Word, set_language},
    {"maxrregcount", Takes::Word, set_register_cap},
    {"arch gpu-architecture", Takes::Word, add_architecture},
    {"gencode generate-code", Takes::Word, add_code_generation},
    {"compute-capability", Takes::Word, [](auto& c, Value v) { c.options.compute_capability = v; }},
    {"fmad", Takes::Word, [](auto& c, Value v) { c.options.fuses_multiply_add = is_true("-fmad", v); }},
    {"ftz", Takes::Word, [](auto& c, Value v) { c.options.flushes_denormals = is_true("-ftz", v); }},
    {"prec-div", Takes::Word, [](auto& c, Value v) { c.options.precise_division = is_true("-prec-div", v); }},
    {"prec-sqrt", Takes::Word, [](auto& c, Value v) { c.options.precise_square_root = is_true("-prec-sqrt", v); }},
    {"default-stream", Takes::Word, set_default_stream},
    {"ccbin compiler-bindir", Takes::Word, [](auto& c, Value v) { c.options.host_compiler = std::filesystem::is_directory(v) ? v + "/g++" : v; }},
    {"dopt", Takes::Word, [](auto& c, Value) { c.optimises_despite_debug = true; }},
    {"m machine", Takes::Word, [](auto&, Value v) { if (v != "64") refuse_flag("-m" + v); }},
    {"pg profile", Takes::Nothing, [](auto& c, Value) { c.options.host.emplace_back("-pg"); }},
    {"keep save-temps", Takes::Nothing, [](auto& c, Value) { c.keeps_ptx = true; }},
    {"keep-dir", Takes::Word, [](auto& c, Value v) { c.keep_folder = v; }},
    {"res-usage resource-usage", Takes::Nothing, [](auto& c, Value) { c.resources.usage = true; }},
    {"Xptxas ptxas-options", Takes::Word, add_ptxas_flags},
    {"Xnvlink nvlink-options Xcudafe Xfatbin", Takes::Word, check_tool_flags},
    {"std", Takes::Word, set_standard},
    {"compiler", Takes::Word, [](auto& c, Value v) { c.options.compiler = parse_device_compiler("--compiler", v); }},
    {"isystem system-include", Takes::Word, [](auto& c, Value v) { add_include_folders(c, "-isystem", v); }},
    {"include pre-include", Takes::Word, [](auto& c, Value v) { add_each(c.options.preprocessor, "-include", items_of(v)); }},
    {"Xlinker linker-options", Takes::Word, [](auto& c, Value v) { add_each(c.options.linker, "-Xlinker", items_of(v, ", ")); }},
    {"Xcompiler compiler-options", Takes::Word, [](auto& c, Value v) { for (Value flag : items_of(v, ", \"'")) add_host_flag(c, flag); }},

    // What these ask for is always so.
    {"lineinfo generate-line-info extended-lambda expt-extended-lambda expt-relaxed-constexpr m64 link dlto no-compress "
     "forward-unknown-to-host-compiler forward-unknown-to-host-linker forward-unknown-opts allow-unsupported-compiler"},
    // These are about NVIDIA's own messages, or how its tools run and pack their output. No program can tell.
    {"Wno-deprecated-gpu-targets Wno-deprecated-declarations Wreorder Wext-lambda-captures-this Wdefault-stream-launch "
     "Wmissing-launch-bounds err-no display-error-number no-err-no src-in-ptx source-in-ptx objtemp objdir-as-tempdir"},
    {"code gpu-code cudart cudadevrt t threads split-compile compress-mode Werror diag-suppress diag-warn diag-error "
     "static-global-template-stub target-dir target-directory", Takes::Word},

    {"m32 cuda optix-ir ltoir lto gen-opt-lto restrict extra-device-vectorization no-host-device-initializer-list "
     "nohdinitlist no-host-device-move-forward nohdmoveforward no-exceptions noeh dryrun clean clean-targets entries e "
     "Ofast-compile Ofc output-directory odir archiver-binary arbin archive-options Xarchive libdevice-directory ldir "
     "no-device-link nodlink relocatable-link r relocatable-ptx reloc-ptx extensible-whole-program ewp time "
     "keep-device-functions optimization-info opt-info fdevice-syntax-only fdevice-time-trace list-gpu-code code-ls "
     "list-gpu-arch arch-ls jump-table-density jtd device-stack-protector sanitize no-align-double", Takes::Refused},

    {"o output-file", Takes::Attached, [](auto& c, Value v) { c.output = v; }},
    {"O optimize", Takes::Attached, [](auto& c, Value v) { c.options.host.push_back("-O" + (v > "3" && v <= "9" ? "3" : v)); }},
    {"I include-path", Takes::Attached, [](auto& c, Value v) { add_include_folders(c, "-I", v); }},
    {"D define-macro", Takes::Attached, [](auto& c, Value v) { add_each(c.options.preprocessor, "-D", {v}); }},
    {"U undefine-macro", Takes::Attached, [](auto& c, Value v) { add_each(c.options.preprocessor, "-U", items_of(v)); }},
    {"L library-path", Takes::Attached, [](auto& c, Value v) { add_each(c.options.linker, "-L", items_of(v)); }},
    {"l library", Takes::Attached, [](auto& c, Value v) { add_each(c.options.linker, "-l", items_of(v)); }},
});
// clang-format on

const NvccFlag* find_nvcc_flag(std::string_view name) {
  const auto* found = std::ranges::find_if(kNvccFlags, [&](const NvccFlag& flag) {
    return fmt::format(" {} ", flag.names).find(fmt::format(" {} ", name)) != std::string::npos;
  });
  return found == kNvccFlags.end() ? nullptr : found;
}

bool is_host_compiler_flag(Value word) {
  const auto starts = [&](const char* prefix) { return word.starts_with(prefix); };
  return std::ranges::any_of(std::array{"-W", "-f", "-m", "-g", "-pthread", "-pedantic", "-rdynamic", "-pipe"}, starts);
}

/// Replaces `--options-file FILE` by the words in the file.
Words with_options_files(const Words& words) {
  Words all;
  for (std::size_t i = 0; i < words.size(); ++i) {
    const std::string name = words[i].substr(0, words[i].find('='));
    if ((name != "--options-file" && name != "-optf") || (name == words[i] && i + 1 == words.size())) {
      all.push_back(words[i]);
      continue;
    }
    const std::string files = name == words[i] ? words[++i] : words[i].substr(name.size() + 1);
    for (Value file : items_of(files)) all = all + boost::program_options::split_unix(read_file(file), " \t\r\n");
  }
  return all;
}

}  // namespace

DeviceCompiler parse_device_compiler(std::string_view what, std::string_view text) {
  constexpr auto kNames = std::to_array<std::string_view>({"clang", "nvcc"});
  return static_cast<DeviceCompiler>(parse_choice(what, text, kNames));
}

NvccCommand parse_nvcc_command(Words words) {
  words = with_options_files(words);
  NvccCommand command;
  for (auto word = words.begin(); word != words.end(); ++word) {
    if (!word->starts_with('-')) {
      if (!word->empty()) command.inputs.push_back(*word);
      continue;
    }
    const std::size_t equals = word->find('=');
    const std::string name = word->substr(0, equals).substr(word->starts_with("--") ? 2 : 1);
    if (const NvccFlag* flag = find_nvcc_flag(name)) {
      if (flag->takes == Takes::Refused) refuse_flag(*word);
      const bool needs_next = flag->takes != Takes::Nothing && equals == std::string::npos;
      if (needs_next && word + 1 == words.end()) fail(ErrorKind::Input, "{} needs a value", *word);
      flag->apply(command, needs_next ? *++word : word->substr(equals + 1));
    } else if (const NvccFlag* letter = find_nvcc_flag(word->substr(1, 1));
               letter != nullptr && letter->takes == Takes::Attached) {
      letter->apply(command, word->substr(2));
    } else if (is_host_compiler_flag(*word)) {
      add_host_flag(command, *word);
    } else {
      fail(ErrorKind::Input, "unknown compiler option '{}'", *word);
    }
  }
  if (command.optimises_despite_debug) command.options.debug_device = false;
  if (!command.options.optimises_ptx && command.options.compiler == DeviceCompiler::Nvcc)
    refuse_flag("-Xptxas -O0, with --compiler nvcc,");
  return command;
}

}  // namespace warpglass::simt::cuda
