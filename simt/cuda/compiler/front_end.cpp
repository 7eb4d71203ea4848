#include "simt/cuda/compiler/front_end.h"

#include <algorithm>
#include <utility>

#include "simt/base/error.h"
#include "simt/base/files.h"
#include "simt/cuda/compiler/diagnostics_brief.h"
#include "simt/cuda/compiler/nvcc_dialect.h"
#include "simt/cuda/compiler/prelude.h"
#include "simt/cuda/compiler/unsupported.h"
#include "simt/cuda/toolkit.h"

namespace warpglass::simt::cuda {
namespace {

/// Has clang compile the rules' examples, one to a line, and notes the number of each line's first error.
std::map<int, const DialectRule*> learn_error_ids() {
  const std::span<const DialectRule> rules = dialect_rules();
  std::string examples;
  for (const DialectRule& rule : rules)
    examples += fmt::format("namespace example{} {{ {} }}\n", examples.size(), rule.example);
  TemporaryFolder folder;
  const std::string log = folder.new_file(".plist");
  const Words command{clang_program(),
                      WARPGLASS_CUDA_FLAGS,
                      "--cuda-device-only",
                      "-fsyntax-only",
                      "-std=c++17",
                      "-w",
                      "-ferror-limit=0",
                      "-include",
                      toolkit_headers() / "host_defines.h",
                      "-"};
  std::map<int, const DialectRule*> by_id;
  std::set<int> lines;
  for (const CompilerError& error : read_errors(Process(command + log_flags(log)).finish(examples).output, log)) {
    const int line = error.places.front().line;
    if (error.id != 0 && line <= std::ssize(rules) && lines.insert(line).second) by_id[error.id] = &rules[line - 1];
  }
  return by_id;
}

DialectRule rule_for(const CompilerError& error) {
  static const std::map<int, const DialectRule*> kRules = learn_error_ids();
  return kRules.contains(error.id) ? *kRules.at(error.id) : DialectRule{};
}

std::string message_at(const Place& place, std::string_view level, std::string_view text) {
  return text.empty() ? "" : fmt::format("{}:{}: {}: {}\n", place.file, place.line, level, text);
}

}  // namespace

FrontEnd::FrontEnd(std::string main_file, std::string name, FileFilter may_read)
    : main_file_(std::move(main_file)), name_(std::move(name)), may_read_(std::move(may_read)) {}

void FrontEnd::set_standard_input(std::string_view text) { write_file(copies_["-"] = folder_.new_file(".cu"), text); }

Words FrontEnd::flags(const std::string& log_file, const Words& prelude) const {
  Words flags = log_flags(log_file) + (refuses_prelude_ ? Words{} : prelude);
  for (const auto& [file, copy] : copies_) {
    if (file != "-") flags = flags + Words{"-Xclang", "-remap-file", "-Xclang", file + ';' + copy};
  }
  return flags;
}

Tokens* FrontEnd::tokens_of(const std::string& file) {
  if (!open_files_.contains(file)) {
    std::error_code missing;
    const bool is_ours = file.starts_with(toolkit_folder().string());
    const bool is_readable = !is_ours && std::filesystem::is_regular_file(file, missing) && may_read_(file);
    if (!is_readable && !copies_.contains(file)) return nullptr;
    open_files_[file] = tokenize(read_file(copies_.contains(file) ? copies_.at(file) : file), file);
  }
  return &open_files_.at(file);
}

std::vector<Cursor> FrontEnd::sites_of(const CompilerError& error) {
  std::vector<Cursor> sites;
  for (const Place& place : error.places) {
    // Through #line, the main file can go by any name.
    for (const std::string& file : {main_file_, place.file}) {
      Tokens* tokens = tokens_of(file);
      if (tokens == nullptr) continue;
      const auto found = std::ranges::find(*tokens, place, &Token::place);
      if (found == tokens->end()) continue;
      sites.emplace_back(*tokens, found - tokens->begin());
      break;
    }
  }
  return sites;
}

void FrontEnd::refuse_what_we_lack(const std::vector<CompilerError>& errors) {
  std::string refusals;
  std::set<std::string> named;
  for (const CompilerError& error : errors) {
    if (is_unsupported_header(error.places.front().file)) {
      refusals += error.heading + '\n';
      break;  // All that follows is for want of that header.
    }
    for (const Cursor& site : sites_of(error)) {
      const std::string what = unsupported_name_at(site);
      if (!what.empty() && named.insert(what).second)
        refusals += message_at(site->place, "error", what + " is not supported");
    }
  }
  if (refusals.empty()) return;
  refusals.pop_back();
  fail(ErrorKind::Unsupported, "{} uses a part of CUDA that Warpglass lacks\n{}", name_, refusals);
}

bool FrontEnd::save_respelled_files() {
  bool any_changed = false;
  for (const auto& [file, tokens] : std::exchange(open_files_, {})) {
    const std::string respelled = respell_for_clang(join_tokens(tokens));
    if (respelled == read_file(copies_.contains(file) ? copies_.at(file) : file)) continue;
    write_file(copies_[file] = folder_.new_file(".cu"), respelled);
    any_changed = true;
  }
  return any_changed;
}

void FrontEnd::respell_or_fail(const std::string& output, const std::string& log_file) {
  if (blames_precompiled_prelude(output) && !std::exchange(refuses_prelude_, true)) return;
  const std::string what = name_ + " did not compile";
  const std::vector<CompilerError> errors = read_errors(output, log_file);
  refuse_what_we_lack(errors);
  const auto key_of = [](const CompilerError& error) {
    return std::tuple(error.id, error.places.front().file, error.places.front().line);
  };
  // Where respelling did not help, the error is shown as it was for the program's own words.
  if (std::ranges::any_of(errors, [&](const CompilerError& error) { return respelled_.contains(key_of(error)); }))
    fail_to_build(what, last_failure_);

  std::string advice;
  for (const CompilerError& error : errors) {
    const DialectRule rule = rule_for(error);
    const std::vector<Cursor> sites = sites_of(error);
    if (rule.respell != nullptr && !sites.empty() && rule.respell(sites)) {
      respelled_.insert(key_of(error));
      warnings_ += message_at(error.places.front(), "warning", rule.warning);
    } else {
      advice +=
          message_at(error.places.front(), "to change", rule.advise != nullptr ? rule.advise(sites) : rule.advice);
    }
  }
  last_failure_ = brief_diagnostics(output) + advice;
  if (!save_respelled_files()) fail_to_build(what, last_failure_);
}

std::string FrontEnd::run_once(const Words& command) {
  const Process::Result result = Process(command).finish();
  if (result.succeeded) return result.output;
  refuse_what_we_lack(read_errors(result.output, ""));
  fail_to_build(name_ + " did not compile", result.output);
}

std::string FrontEnd::run(const Words& command, const Words& prelude) {
  for (;;) {
    const std::string log = new_log_file();
    const Process::Result result =
        Process(command + flags(log, prelude)).finish(copies_.contains("-") ? read_file(copies_.at("-")) : "");
    if (result.succeeded) return warnings_ + brief_diagnostics(result.output);
    respell_or_fail(result.output, log);
  }
}

}  // namespace warpglass::simt::cuda
