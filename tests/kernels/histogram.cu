// A right histogram with places, in capitals, where tests put code of their own.

#include <cuda_runtime.h>
// TOP

__global__ void count(const int* keys, int* counts, int n, int bins) {
  const int i = blockIdx.x * blockDim.x + threadIdx.x;
  // KERNEL
  if (i < n) atomicAdd(&counts[keys[i]], 1);
}

extern "C" void solve(const int* keys, int* counts, int n, int bins, cudaStream_t stream) {
  // SOLVE
  cudaMemsetAsync(counts, 0, bins * sizeof(int), stream);
  count<<<(n + 127) / 128, 128, 0, stream>>>(keys, counts, n, bins);
  // END
}
