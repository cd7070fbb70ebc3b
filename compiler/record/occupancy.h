// How many blocks of a kernel fit on one multiprocessor.

#ifndef KERNELGATE_COMPILER_RECORD_OCCUPANCY_H_
#define KERNELGATE_COMPILER_RECORD_OCCUPANCY_H_

#include <cstdint>

#include "compiler/binary/cubin.h"
#include "kernelgate/ipc/jobs.pb.h"

namespace kernelgate {

// 0 if not even one does.
int BlocksPerMultiprocessor(const ipc::Target& target, const KernelResources& kernel,
                            uint64_t threads, uint64_t dynamic_shared_bytes);

// How many clusters of `size` blocks fit at one block a multiprocessor. A cluster stays within a
// group of multiprocessors whose sizes no attribute gives, so this is the least for any grouping.
int ClustersThatSurelyFit(const ipc::Target& target, uint64_t size);

}  // namespace kernelgate

#endif  // KERNELGATE_COMPILER_RECORD_OCCUPANCY_H_
