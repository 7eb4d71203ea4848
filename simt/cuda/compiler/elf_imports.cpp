#include "simt/cuda/compiler/elf_imports.h"

#include <fcntl.h>
#include <gelf.h>
#include <unistd.h>

#include <memory>

namespace warpglass::simt::cuda {
namespace {

using ElfFile = std::unique_ptr<Elf, decltype(&elf_end)>;

void add_imports(Elf* elf, ElfImports& imports) {
  for (Elf_Scn* section = nullptr; (section = elf_nextscn(elf, section)) != nullptr;) {
    GElf_Shdr header{};
    gelf_getshdr(section, &header);
    const auto add = [&](Words& names, std::size_t offset) {
      const char* const name = elf_strptr(elf, header.sh_link, offset);
      if (name != nullptr && *name != '\0') names.emplace_back(name);
    };
    if (header.sh_type == SHT_SYMTAB || header.sh_type == SHT_DYNSYM) {
      GElf_Sym symbol;
      for (int index = 0; gelf_getsym(elf_getdata(section, nullptr), index, &symbol) != nullptr; ++index) {
        if (symbol.st_shndx == SHN_UNDEF) add(imports.symbols, symbol.st_name);
      }
    } else if (header.sh_type == SHT_DYNAMIC) {
      GElf_Dyn entry;
      for (int index = 0; gelf_getdyn(elf_getdata(section, nullptr), index, &entry) != nullptr; ++index) {
        if (entry.d_tag == DT_NEEDED) add(imports.libraries, entry.d_un.d_val);
      }
    }
  }
}

}  // namespace

ElfImports imports_of(const std::string& file) {
  ElfImports imports;
  elf_version(EV_CURRENT);
  const int descriptor = ::open(file.c_str(), O_RDONLY | O_CLOEXEC);
  const ElfFile whole(elf_begin(descriptor, ELF_C_READ, nullptr), elf_end);
  // A file that is no archive is its own only member.
  for (Elf_Cmd next = ELF_C_READ; whole != nullptr && next != ELF_C_NULL;) {
    const ElfFile member(elf_begin(descriptor, next, whole.get()), elf_end);
    add_imports(member.get(), imports);
    next = elf_next(member.get());
  }
  ::close(descriptor);
  return imports;
}

}  // namespace warpglass::simt::cuda
