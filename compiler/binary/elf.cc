#include "compiler/binary/elf.h"

namespace kernelgate::elf {

std::string_view NameAt(std::string_view table, uint64_t offset) {
  const std::string_view rest = From(table, offset);
  return rest.substr(0, rest.find('\0'));
}

std::vector<Section> SectionsOf(std::string_view file) {
  const auto start = Read<Elf64_Ehdr>(file, 0);
  const auto headers = ArrayOf<Elf64_Shdr>(From(file, start.e_shoff), start.e_shnum);
  if (start.e_shstrndx >= headers.size()) return {};
  const auto contents = [file](const Elf64_Shdr& header) {
    return From(file, header.sh_offset).substr(0, header.sh_size);
  };
  std::vector<Section> sections;
  sections.reserve(headers.size());
  for (const Elf64_Shdr& header : headers) {
    sections.push_back(
        {NameAt(contents(headers[start.e_shstrndx]), header.sh_name), contents(header), header});
  }
  return sections;
}

std::string_view SectionOf(std::string_view file, std::string_view name) {
  for (const Section& section : SectionsOf(file)) {
    if (section.name == name) return section.contents;
  }
  return {};
}

}  // namespace kernelgate::elf
