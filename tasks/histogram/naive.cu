// One thread for each key, and an atomic addition in global memory.

#include <cuda_runtime.h>

__global__ void histogram(const int* keys, int* counts, int n) {
  const int i = blockIdx.x * blockDim.x + threadIdx.x;
  if (i < n) atomicAdd(&counts[keys[i]], 1);
}

extern "C" void solve(const int* keys, int* counts, int n, int bins, cudaStream_t stream) {
  constexpr int kThreads = 256;
  cudaMemsetAsync(counts, 0, bins * sizeof(int), stream);
  histogram<<<(n + kThreads - 1) / kThreads, kThreads, 0, stream>>>(keys, counts, n);
}
