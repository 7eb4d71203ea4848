// Leads from a kernel's ops back to its PTX, its source lines and its functions.
#pragma once

#include <memory>
#include <string>
#include <vector>

#include "simt/compile/as_written.h"
#include "tools/debug/unit.h"

namespace warpglass::debug {

using simt::Pc;

/// A place to stop at, as the user named it. With nothing set, the start of any kernel.
struct Location {
  std::string file;
  int line = 0;
  std::string function;
  int ptx_line = 0;

  bool operator==(const Location&) const = default;
};

/// A function of the user's that an op lies in. Those of libraries are left out.
struct CodeFrame {
  std::string function;
  simt::SourceLine where;
  std::uint32_t copy = 0;            ///< An index into Origins::copies.
  std::vector<const Scope*> scopes;  ///< Innermost first; empty if clang did not describe the function.
};

class CodeMap {
 public:
  struct Spot {
    std::uint32_t call = 0;    ///< Tells the copies of functions apart.
    std::uint32_t depth = 0;   ///< How many frames it has.
    std::uint32_t line = 0;    ///< An index into Program::lines.
    bool starts_line = false;  ///< Stepping may stop here.
    bool is_target = false;    ///< Of a jump or a call. Every loop has one.
  };

  CodeMap(std::shared_ptr<const Unit> source, const simt::Program& code, simt::lower::Origins lowered_from);

  [[nodiscard]] const Spot& operator[](Pc pc) const { return spots_[pc]; }
  /// Innermost first, up to the kernel or to a function that was called through the stack.
  [[nodiscard]] const std::vector<CodeFrame>& frames(Pc pc) const { return frames_[origins.site_of_op[pc]]; }
  [[nodiscard]] const simt::ptx::Instruction* instruction(Pc pc) const;
  [[nodiscard]] bool starts_instruction(Pc pc) const;
  [[nodiscard]] bool is_described() const { return !frames_.front().empty() && !frames_.front().back().scopes.empty(); }

  /// The ops that a breakpoint there stands before.
  [[nodiscard]] std::vector<Pc> find(const Location& location) const;
  [[nodiscard]] bool is_kernel_start(const Location& location) const;

  const std::shared_ptr<const Unit> unit;
  const simt::Program& program;
  const simt::lower::Origins origins;

 private:
  void lend_lines_backwards();
  [[nodiscard]] const Description::Function* described(std::uint32_t copy) const;
  /// Also says whether the site is in the innermost of them, past its prologue.
  [[nodiscard]] std::pair<std::vector<CodeFrame>, bool> frames_of(const simt::lower::Origins::Site& site) const;
  [[nodiscard]] std::vector<Pc> find_line(const simt::SourceLine& typed) const;
  [[nodiscard]] std::vector<Pc> find_function(const std::string& typed) const;

  std::vector<std::uint32_t> lines_;            // By site.
  std::vector<std::vector<CodeFrame>> frames_;  // Likewise.
  std::vector<Spot> spots_;
  std::vector<Pc> line_starts_;  // In the order of the PTX.
};

}  // namespace warpglass::debug
