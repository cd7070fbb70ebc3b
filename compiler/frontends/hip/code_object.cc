#include "compiler/frontends/hip/code_object.h"

#include <string>

#include "compiler/binary/elf.h"

namespace kernelgate::hip {

absl::Status ReadVariables(ipc::Module& module) {
  // Sections are counted too, for variables that have no symbol.
  uint64_t writable_bytes = 0;
  for (const elf::Section& section : elf::SectionsOf(module.cubin())) {
    const bool for_loader =
        section.header.sh_type == SHT_DYNAMIC || section.name == ".relro_padding";
    if ((section.header.sh_flags & SHF_WRITE) != 0 && !for_loader) {
      writable_bytes += section.header.sh_size;
    }
  }
  uint64_t marker_bytes = 0;
  auto& variables = *module.mutable_symbols()->mutable_variables();
  const std::string_view names = elf::SectionOf(module.cubin(), ".dynstr");
  const auto symbols = elf::ArrayOf<Elf64_Sym>(elf::SectionOf(module.cubin(), ".dynsym"));
  const auto name_of = [names](const Elf64_Sym& symbol) {
    return std::string(elf::NameAt(names, symbol.st_name));
  };
  // Only what the loader must fill in counts: ROCm 5 also lists `extern __shared__` arrays.
  for (const Elf64_Rela& use :
       elf::ArrayOf<Elf64_Rela>(elf::SectionOf(module.cubin(), ".rela.dyn"))) {
    const uint64_t index = ELF64_R_SYM(use.r_info);
    if (index == 0 || index >= symbols.size() || symbols[index].st_shndx != SHN_UNDEF) continue;
    return absl::InvalidArgumentError("device code uses `" + name_of(symbols[index]) +
                                      "`, which is not defined");
  }
  for (const Elf64_Sym& symbol : symbols) {
    const std::string name = name_of(symbol);
    // A kernel's descriptor, and what ROCm 5 makes of threadIdx.x.
    if (ELF64_ST_TYPE(symbol.st_info) != STT_OBJECT || symbol.st_shndx == SHN_UNDEF ||
        name.ends_with(".kd") || name.starts_with("_ZN17__HIP_Coordinates")) {
      continue;
    }
    if (name.starts_with("__hip_cuid_")) {
      marker_bytes = 1;  // ROCm 6 marks every module with this byte.
    } else {
      variables[name] = symbol.st_size;
    }
  }
  module.set_has_variables(!variables.empty() || writable_bytes > marker_bytes);
  return absl::OkStatus();
}

}  // namespace kernelgate::hip
