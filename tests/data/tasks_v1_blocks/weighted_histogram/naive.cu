// One thread for each key, and an atomic addition in global memory.

#include <cuda_runtime.h>

__global__ void histogram(const int* keys, const float* weights, float* sums, int n) {
  const int i = blockIdx.x * blockDim.x + threadIdx.x;
  if (i < n) atomicAdd(&sums[keys[i]], weights[i]);
}

extern "C" void solve(const int* keys, const float* weights, float* sums, int n, int bins,
                      cudaStream_t stream) {
  cudaMemsetAsync(sums, 0, bins * sizeof(float), stream);
  histogram<<<(n + 255) / 256, 256, 0, stream>>>(keys, weights, sums, n);
}
