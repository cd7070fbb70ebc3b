// What each kernel of a cubin needs from the device.

#ifndef KERNELGATE_COMPILER_BINARY_CUBIN_H_
#define KERNELGATE_COMPILER_BINARY_CUBIN_H_

#include <cstdint>
#include <map>
#include <string>
#include <string_view>

#include "kernelgate/ipc/jobs.pb.h"

namespace kernelgate {

struct KernelResources {
  uint64_t registers = 0;  // For each thread.
  uint64_t static_shared_bytes = 0;
  uint64_t local_bytes = 0;  // For each thread.
};

// By symbol. Whatever cannot be read is left out.
std::map<std::string, KernelResources> ReadKernelResources(std::string_view cubin);

// Fills them in for the kernels that `symbols` has.
void AddResources(const std::map<std::string, KernelResources>& resources, ipc::Symbols& symbols);

}  // namespace kernelgate

#endif  // KERNELGATE_COMPILER_BINARY_CUBIN_H_
