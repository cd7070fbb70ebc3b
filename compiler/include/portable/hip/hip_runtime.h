// HIP's kernel language on NVIDIA, where it differs from CUDA's. A wavefront is a warp, of 32.

#pragma once

#include <math.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include <algorithm>

#include "hip_runtime_api.h"

#define __HIPCC__ 1
#ifdef __CUDA_ARCH__
#define __HIP_DEVICE_COMPILE__ 1
#endif

#define HIP_KERNEL_NAME(...) __VA_ARGS__
#define hipLaunchKernelGGL(kernel, grid, block, shared_bytes, stream, ...) \
  kernel<<<(grid), (block), (shared_bytes), (stream)>>>(__VA_ARGS__)

// CUDA has these names too, for instructions that are gone, so macros must lead to ours. They only
// rename, since CUDA's headers also declare things of these names, and may be included later.

// As with hipcc on NVIDIA, every lane that has not exited must reach a shuffle.
#define KG_SHUFFLE(name)                                          \
  template <typename T>                                           \
  __device__ auto __kg##name(T value, int lane, int width = 32) { \
    return name##_sync(~0u, value, lane, width);                  \
  }
KG_SHUFFLE(__shfl)
KG_SHUFFLE(__shfl_up)
KG_SHUFFLE(__shfl_down)
KG_SHUFFLE(__shfl_xor)
#undef KG_SHUFFLE
#define __shfl __kg__shfl
#define __shfl_up __kg__shfl_up
#define __shfl_down __kg__shfl_down
#define __shfl_xor __kg__shfl_xor

// Votes are among the active lanes, and a mask has 64 bits.
__device__ inline int __kg_any(int predicate) { return __any_sync(__activemask(), predicate); }
__device__ inline int __kg_all(int predicate) { return __all_sync(__activemask(), predicate); }
__device__ inline unsigned long long __kg_ballot(int predicate) {
  return __ballot_sync(__activemask(), predicate);
}
#define __any __kg_any  // libcu++ has a class of this name, whose constructor must keep it.
#define __all(predicate) \
  __kg_all(predicate)  // It has a template, which one header shares with others.
#define __ballot(predicate) __kg_ballot(predicate)

__device__ inline unsigned __lane_id() {
  return (threadIdx.x + blockDim.x * (threadIdx.y + blockDim.y * threadIdx.z)) % 32;
}

#define atomicAddNoRet atomicAdd
#define safeAtomicAdd atomicAdd
#define unsafeAtomicAdd atomicAdd
