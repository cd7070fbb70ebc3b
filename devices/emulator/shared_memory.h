// A mapping of a memory file, which is how the judge and an emulator runner share a buffer.

#ifndef KERNELGATE_DEVICES_EMULATOR_SHARED_MEMORY_H_
#define KERNELGATE_DEVICES_EMULATOR_SHARED_MEMORY_H_

#include <sys/mman.h>

#include <cstddef>
#include <memory>

#include "absl/status/statusor.h"
#include "base/files.h"

namespace kernelgate::emulator {

struct Unmapper {
  size_t bytes = 0;
  void operator()(std::byte* data) const { munmap(data, bytes); }
};
using SharedMemory = std::unique_ptr<std::byte, Unmapper>;

inline absl::StatusOr<SharedMemory> MapShared(int descriptor, size_t bytes, bool writable) {
  void* data =
      mmap(nullptr, bytes, PROT_READ | (writable ? PROT_WRITE : 0), MAP_SHARED, descriptor, 0);
  if (data == MAP_FAILED) return SystemError("mmap");
  return SharedMemory(static_cast<std::byte*>(data), Unmapper{bytes});
}

}  // namespace kernelgate::emulator

#endif  // KERNELGATE_DEVICES_EMULATOR_SHARED_MEMORY_H_
