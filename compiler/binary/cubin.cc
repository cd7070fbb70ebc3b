#include "compiler/binary/cubin.h"

#include <algorithm>

#include "compiler/binary/elf.h"

namespace kernelgate {
namespace {

// A record in .nv.info. One in the sized format is followed by `size` bytes.
struct InfoRecord {
  uint8_t format;
  uint8_t attribute;
  uint16_t size;
};
constexpr uint8_t kSizedFormat = 4;
// These hold a symbol's index, then a number.
constexpr uint8_t kFrameBytes = 0x11;
constexpr uint8_t kRegisterCount = 0x2f;

// From Hopper on, a kernel's shared section starts with a part that the driver reserves.
constexpr uint64_t kReservedSharedBytes = 1024;

}  // namespace

std::map<std::string, KernelResources> ReadKernelResources(std::string_view cubin) {
  std::map<std::string_view, elf::Section> sections;
  for (const elf::Section& section : elf::SectionsOf(cubin)) sections[section.name] = section;
  const uint64_t reserved = sections.contains(".nv.shared.reserved.0") ? kReservedSharedBytes : 0;

  std::map<std::string, KernelResources> kernels;
  const std::string_view info = sections[".nv.info"].contents;
  for (uint64_t at = 0; at < info.size();) {
    const auto record = elf::Read<InfoRecord>(info, at);
    at += sizeof record;
    if (record.format != kSizedFormat) continue;
    if (record.attribute == kRegisterCount || record.attribute == kFrameBytes) {
      const auto symbol = elf::Read<Elf64_Sym>(sections[".symtab"].contents,
                                               elf::Read<uint32_t>(info, at) * sizeof(Elf64_Sym));
      const std::string name(elf::NameAt(sections[".strtab"].contents, symbol.st_name));
      const auto own = sections.find(".nv.shared." + name);
      const uint64_t shared = own == sections.end() ? 0 : own->second.header.sh_size;
      KernelResources& kernel = kernels[name];
      kernel.static_shared_bytes = shared - std::min(shared, reserved);
      (record.attribute == kFrameBytes ? kernel.local_bytes : kernel.registers) =
          elf::Read<uint32_t>(info, at + 4);
    }
    at += record.size;
  }
  return kernels;
}

void AddResources(const std::map<std::string, KernelResources>& resources, ipc::Symbols& symbols) {
  for (auto& [name, kernel] : *symbols.mutable_kernels()) {
    const auto found = resources.find(name);
    if (found == resources.end()) continue;
    kernel.set_registers(found->second.registers);
    kernel.set_static_shared_bytes(found->second.static_shared_bytes);
    kernel.set_local_bytes(found->second.local_bytes);
  }
}

}  // namespace kernelgate
