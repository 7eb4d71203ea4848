#include "simt/cuda/runtime/cubin.h"

#include <fmt/format.h>
#include <gelf.h>

#include <algorithm>
#include <cstring>
#include <memory>

namespace warpglass::simt::cuda {
namespace {

constexpr std::string_view kCodeSection = ".text.";  // And the kernel's name.
constexpr std::uint64_t kInstructionBytes = 16;      // Since Volta.

/// A record of the section .nv.info, with the numbers that `cuobjdump -elf` shows for EIFMT_SVAL and EIATTR_REGCOUNT.
struct InfoRecord {
  static constexpr std::uint8_t kHasPayload = 4;
  static constexpr std::uint8_t kRegisterCount = 0x2F;

  std::uint8_t format;
  std::uint8_t attribute;
  std::uint16_t payload_bytes;
};

struct RegisterCount {
  std::uint32_t symbol;
  std::uint32_t registers;
};

std::vector<RegisterCount> register_counts_in(std::string_view info) {
  std::vector<RegisterCount> counts;
  for (InfoRecord record{}; info.size() >= sizeof record;) {
    std::memcpy(&record, info.data(), sizeof record);
    info.remove_prefix(sizeof record);
    if (record.format != InfoRecord::kHasPayload) continue;
    if (record.attribute == InfoRecord::kRegisterCount && info.size() >= sizeof(RegisterCount))
      std::memcpy(&counts.emplace_back(), info.data(), sizeof(RegisterCount));
    info.remove_prefix(std::min<std::size_t>(record.payload_bytes, info.size()));
  }
  return counts;
}

bool is_parameter_of(const ptx::Function& kernel, const ptx::Operand& operand) {
  const auto is_same = [&](const ptx::Operand& parameter) { return parameter.index == operand.index; };
  if (operand.kind == ptx::Operand::Kind::Variable) return std::ranges::any_of(kernel.parameters, is_same);
  return std::ranges::any_of(operand.elements, [&](const auto& element) { return is_parameter_of(kernel, element); });
}

}  // namespace

Cubin::Cubin(std::string elf) {
  elf_version(EV_CURRENT);
  const std::unique_ptr<Elf, decltype(&elf_end)> file(elf_memory(elf.data(), elf.size()), elf_end);
  std::size_t section_names = 0;
  if (elf_getshdrstrndx(file.get(), &section_names) != 0) return;
  const auto string_at = [&](std::size_t table, std::size_t offset) {
    const char* text = elf_strptr(file.get(), table, offset);
    return std::string_view(text != nullptr ? text : "");
  };
  std::vector<RegisterCount> counts;
  Elf_Data* symbols = nullptr;
  std::size_t symbol_names = 0;
  for (Elf_Scn* section = nullptr; (section = elf_nextscn(file.get(), section)) != nullptr;) {
    GElf_Shdr header{};
    gelf_getshdr(section, &header);
    const std::string_view name = string_at(section_names, header.sh_name);
    if (name.starts_with(kCodeSection))
      kernels_[std::string(name.substr(kCodeSection.size()))].instructions = header.sh_size / kInstructionBytes;
    if (name == ".nv.info" && header.sh_offset <= elf.size())
      counts = register_counts_in(std::string_view(elf).substr(header.sh_offset, header.sh_size));
    if (header.sh_type != SHT_SYMTAB) continue;
    symbols = elf_getdata(section, nullptr);
    symbol_names = header.sh_link;
  }
  for (const RegisterCount& count : counts) {
    GElf_Sym symbol{};
    if (gelf_getsym(symbols, static_cast<int>(count.symbol), &symbol) == nullptr) continue;
    if (const auto kernel = kernels_.find(string_at(symbol_names, symbol.st_name)); kernel != kernels_.end())
      kernel->second.registers = count.registers;
  }
}

std::string Cubin::with_register_counts(std::string ptx) const {
  constexpr std::string_view kEntry = ".entry ";
  for (std::size_t entry = ptx.find(kEntry); entry != std::string::npos; entry = ptx.find(kEntry, entry + 1)) {
    const std::size_t name = entry + kEntry.size();
    const auto kernel = kernels_.find(std::string_view(ptx).substr(name, ptx.find_first_of("( \n", name) - name));
    const std::size_t body = ptx.find_first_of("{;", entry);
    if (kernel == kernels_.end() || body == std::string::npos || ptx[body] == ';') continue;
    ptx.insert(body, fmt::format(".pragma \"registers {}\"; ", kernel->second.registers));
  }
  return ptx;
}

bool Cubin::is_compiled_out(const ptx::Function& kernel) const {
  // An empty kernel is padded to as many as 24 instructions, and a line of PTX seldom becomes more than a few.
  constexpr std::uint64_t kPadding = 32;
  constexpr std::uint64_t kMostForOne = 8;
  const auto assembled = kernels_.find(kernel.name);
  if (assembled == kernels_.end() || kernel.parameters.empty()) return false;
  if (assembled->second.instructions <= kPadding + kMostForOne * kernel.body.size()) return false;
  return std::ranges::none_of(kernel.body, [&](const ptx::Instruction& instruction) {
    return std::ranges::any_of(instruction.operands, [&](const auto& each) { return is_parameter_of(kernel, each); });
  });
}

}  // namespace warpglass::simt::cuda
