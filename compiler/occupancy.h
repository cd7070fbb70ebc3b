// How many blocks of a kernel fit on one multiprocessor.

#ifndef KERNELGATE_COMPILER_OCCUPANCY_H_
#define KERNELGATE_COMPILER_OCCUPANCY_H_

#include <cstdint>

#include "compiler/cubin.h"
#include "kernelgate/worker/worker.pb.h"

namespace kernelgate {

// 0 if not even one does.
int BlocksPerMultiprocessor(const worker::Target& target, const KernelResources& kernel,
                            uint64_t threads, uint64_t dynamic_shared_bytes);

}  // namespace kernelgate

#endif  // KERNELGATE_COMPILER_OCCUPANCY_H_
