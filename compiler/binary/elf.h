// Reads ELF files that a submission has shaped. Whatever lies outside the file reads as empty.

#ifndef KERNELGATE_COMPILER_BINARY_ELF_H_
#define KERNELGATE_COMPILER_BINARY_ELF_H_

#include <elf.h>

#include <algorithm>
#include <cstdint>
#include <string_view>
#include <vector>

namespace kernelgate::elf {

struct Section {
  std::string_view name;
  std::string_view contents;
  Elf64_Shdr header = {};
};

std::vector<Section> SectionsOf(std::string_view file);

// The contents of the first section of that name.
std::string_view SectionOf(std::string_view file, std::string_view name);

inline std::string_view From(std::string_view bytes, uint64_t offset) {
  return bytes.substr(std::min<uint64_t>(offset, bytes.size()));
}

// The string at that offset of a string table.
std::string_view NameAt(std::string_view table, uint64_t offset);

// Zeros beyond the end.
template <typename T>
T Read(std::string_view bytes, uint64_t offset) {
  T value = {};
  From(bytes, offset).copy(reinterpret_cast<char*>(&value), sizeof value);
  return value;
}

// The whole items that `bytes` start with.
template <typename T>
std::vector<T> ArrayOf(std::string_view bytes, size_t most = SIZE_MAX) {
  std::vector<T> items(std::min(most, bytes.size() / sizeof(T)));
  bytes.copy(reinterpret_cast<char*>(items.data()), items.size() * sizeof(T));
  return items;
}

}  // namespace kernelgate::elf

#endif  // KERNELGATE_COMPILER_BINARY_ELF_H_
