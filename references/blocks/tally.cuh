// Sums by key.

#pragma once

#include "steps.cuh"

constexpr int kMaxBins = 4096;
constexpr int kKeysPerItem = 65536;

// Adds term(i) to totals[keys[i]], for one item's share of the keys. For a stage of the SCATTER
// form.
template <typename T, typename Term>
__device__ void Tally(const int* keys, int count, int bins, int item, Term term, Real* totals) {
  __shared__ T tally[kMaxBins];
  for (int bin = threadIdx.x; bin < bins; bin += blockDim.x) tally[bin] = 0;
  __syncthreads();
  const int end = min(count, (item + 1) * kKeysPerItem);
  for (int i = item * kKeysPerItem + threadIdx.x; i < end; i += blockDim.x) {
    atomicAdd(&tally[keys[i]], term(i));
  }
  __syncthreads();
  for (int bin = threadIdx.x; bin < bins; bin += blockDim.x) {
    atomicAdd(&totals[bin].value, static_cast<double>(tally[bin]));
  }
}

// What Sum gives for `count` exact terms with this sum and this sum of squares.
__device__ inline Real SumFromTotals(double count, double sum, double squares) {
  return {sum, kernelgate::SumVariance(count, squares, sum)};
}
