// Private bins. Each block counts in shared memory, where atomics are cheap even when they collide,
// and adds its bins to the result once. Just enough blocks run to fill the GPU.

#include <cuda_runtime.h>

#include <algorithm>

constexpr int kThreads = 1024;
constexpr int kLoadsInFlight = 4;

__global__ void __launch_bounds__(kThreads)
    histogram(const int* __restrict__ keys, int* __restrict__ counts, int n, int bins) {
  extern __shared__ int tally[];
  for (int bin = threadIdx.x; bin < bins; bin += kThreads) tally[bin] = 0;
  __syncthreads();

  const int4* quads = reinterpret_cast<const int4*>(keys);
  const int stride = gridDim.x * kThreads;
  for (int i = blockIdx.x * kThreads + threadIdx.x; i < n / 4; i += kLoadsInFlight * stride) {
    int4 loaded[kLoadsInFlight];
#pragma unroll
    for (int j = 0; j < kLoadsInFlight; ++j) {
      if (i + j * stride < n / 4) loaded[j] = quads[i + j * stride];
    }
#pragma unroll
    for (int j = 0; j < kLoadsInFlight; ++j) {
      if (i + j * stride >= n / 4) break;
      atomicAdd(&tally[loaded[j].x], 1);
      atomicAdd(&tally[loaded[j].y], 1);
      atomicAdd(&tally[loaded[j].z], 1);
      atomicAdd(&tally[loaded[j].w], 1);
    }
  }
  if (blockIdx.x == 0 && threadIdx.x < n % 4) atomicAdd(&tally[keys[n - 1 - threadIdx.x]], 1);
  __syncthreads();

  for (int bin = threadIdx.x; bin < bins; bin += kThreads) {
    if (tally[bin] != 0) atomicAdd(&counts[bin], tally[bin]);
  }
}

extern "C" void solve(const int* keys, int* counts, int n, int bins, cudaStream_t stream) {
  const size_t bytes = bins * sizeof(int);
  int multiprocessors = 0;
  int resident = 0;
  cudaDeviceGetAttribute(&multiprocessors, cudaDevAttrMultiProcessorCount, 0);
  cudaOccupancyMaxActiveBlocksPerMultiprocessor(&resident, histogram, kThreads, bytes);
  const int blocks = std::clamp(n / (8 * kThreads), 1, multiprocessors * resident);
  cudaMemsetAsync(counts, 0, bytes, stream);
  histogram<<<blocks, kThreads, bytes, stream>>>(keys, counts, n, bins);
}
