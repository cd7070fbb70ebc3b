// How many blocks of a kernel fit on one compute unit of a gfx90a or a gfx942.

#ifndef KERNELGATE_COMPILER_FRONTENDS_HIP_OCCUPANCY_H_
#define KERNELGATE_COMPILER_FRONTENDS_HIP_OCCUPANCY_H_

#include <cstdint>

#include "compiler/binary/cubin.h"

namespace kernelgate::hip {

// 0 if not even one does. Scalar registers, which can cost one wavefront in eight, are left out.
int BlocksPerComputeUnit(const KernelResources& kernel, uint64_t threads,
                         uint64_t dynamic_shared_bytes);

}  // namespace kernelgate::hip

#endif  // KERNELGATE_COMPILER_FRONTENDS_HIP_OCCUPANCY_H_
