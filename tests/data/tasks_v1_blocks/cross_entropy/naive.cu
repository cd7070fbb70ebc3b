// One warp for each row, and two passes: the maximum, then the sum.

#include <cuda_bf16.h>
#include <cuda_runtime.h>

#include <cmath>

using bf16 = __nv_bfloat16;

__device__ float WarpMax(float value) {
  for (int distance = 16; distance > 0; distance /= 2) {
    value = fmaxf(value, __shfl_xor_sync(~0u, value, distance));
  }
  return value;
}

__device__ float WarpSum(float value) {
  for (int distance = 16; distance > 0; distance /= 2)
    value += __shfl_xor_sync(~0u, value, distance);
  return value;
}

__global__ void cross_entropy(const bf16* logits, const int* labels, float* loss, int V) {
  logits += blockIdx.x * V;
  float largest = -INFINITY;
  for (int v = threadIdx.x; v < V; v += 32) largest = fmaxf(largest, logits[v]);
  largest = WarpMax(largest);
  float total = 0;
  for (int v = threadIdx.x; v < V; v += 32) total += expf(float(logits[v]) - largest);
  total = WarpSum(total);
  const int label = labels[blockIdx.x];
  if (threadIdx.x == 0)
    loss[blockIdx.x] = label < 0 ? 0 : largest - float(logits[label]) + logf(total);
}

extern "C" void solve(const bf16* logits, const int* labels, float* loss, int M, int V,
                      cudaStream_t stream) {
  cross_entropy<<<M, 32, 0, stream>>>(logits, labels, loss, V);
}
