#include "simt/base/file_claims.h"

#include <algorithm>
#include <atomic>

#include "simt/base/error.h"
#include "simt/base/files.h"

namespace warpglass {
namespace {

std::atomic<FileClaims*> active_claims = nullptr;

void check_not_replaced(const std::filesystem::path& input, const FileClaims::Output& output) {
  if (output.is_update || output.path == "-" || !is_same_file(input, output.path)) return;
  fail(ErrorKind::Input, "{} would replace {}, which is an input; name another file", output.writer, input.string());
}

}  // namespace

FileClaims::FileClaims() : earlier_(active_claims.exchange(this)) {}

FileClaims::~FileClaims() { active_claims = earlier_; }

void FileClaims::add_input(const std::filesystem::path& path) {
  const std::scoped_lock lock(mutex_);
  if (inputs_.contains(path)) return;
  for (const Output& output : outputs_) check_not_replaced(path, output);
  inputs_.insert(path);
}

void FileClaims::add_output(Output output, FileKind kind) {
  const std::scoped_lock lock(mutex_);
  for (const Output& other : outputs_) {
    if (other.writer == output.writer && other.path == output.path) return;
    if (!is_same_file(other.path, output.path) && (other.path != "-" || output.path != "-")) continue;
    fail(ErrorKind::Input, "{} and {} would both write {}; name another file for one", other.writer, output.writer,
         output.path.string());
  }
  if (is_replaced_whole(output.path) && !may_replace(kind, output.path)) {
    fail(ErrorKind::Input, "{} would replace {} {}; name another file", output.writer,
         describe(kind_of_file(output.path)), output.path.string());
  }
  for (const std::filesystem::path& input : inputs_) check_not_replaced(input, output);
  outputs_.push_back(std::move(output));
}

void claim_input(const std::filesystem::path& path) {
  if (FileClaims* claims = active_claims) claims->add_input(path);
}

void claim_argument(std::string_view word) {
  if (word.starts_with('-')) word.remove_prefix(std::min(word.find('='), word.size() - 1) + 1);
  if (!word.empty() && word != "-") claim_input(word);
}

void claim_output(std::string_view writer, const std::filesystem::path& path, FileKind kind) {
  if (FileClaims* claims = active_claims) claims->add_output({std::string(writer), path}, kind);
  check_writable(path);
}

void claim_update(std::string_view writer, const std::filesystem::path& path, FileKind kind) {
  if (FileClaims* claims = active_claims) claims->add_output({std::string(writer), path, true}, kind);
}

}  // namespace warpglass
