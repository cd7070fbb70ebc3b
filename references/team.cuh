// A team is the threads along a block's x axis: one thread, or a whole warp. Its members share an
// item of work, and the y axis runs over items.

#pragma once

#include "abi.h"

using kernelgate::abi::Index;

// Calls visit(i) for each of this team's items. All members get the same ones.
template <typename Visit>
__device__ void ForEachItem(Index count, Visit visit) {
  const Index stride = static_cast<Index>(gridDim.x) * blockDim.y;
  for (Index i = static_cast<Index>(blockIdx.x) * blockDim.y + threadIdx.y; i < count;
       i += stride) {
    visit(i);
  }
}

// Gives every member the combination of all members' values.
template <typename T, typename Combine>
__device__ T AcrossTeam(T value, Combine combine) {
  for (int distance = blockDim.x / 2; distance > 0; distance /= 2) {
    value = combine(value, __shfl_xor_sync(~0u, value, distance));
  }
  return value;
}

template <typename T>
__device__ T TeamSum(T value) {
  return AcrossTeam(value, [](T a, T b) { return a + b; });
}
