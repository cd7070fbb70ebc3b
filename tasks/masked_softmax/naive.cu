// One warp for each row, and three passes: the maximum, the sum, the result.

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

__global__ void masked_softmax(const bf16* x, const int* padding, bf16* y, int H, int M, int S,
                               float scale) {
  const int row = blockIdx.x;
  const int first = padding[row / (H * M)];
  const int last = S - M + row % M;
  const auto score = [=](int s) {
    return s < first || s > last ? -INFINITY : scale * float(x[row * S + s]);
  };

  float largest = -INFINITY;
  for (int s = threadIdx.x; s < S; s += 32) largest = fmaxf(largest, score(s));
  largest = WarpMax(largest);
  float total = 0;
  for (int s = threadIdx.x; s < S; s += 32) total += expf(score(s) - largest);
  total = WarpSum(total);
  for (int s = threadIdx.x; s < S; s += 32) {
    y[row * S + s] = largest == -INFINITY ? 0 : expf(score(s) - largest) / total;
  }
}

extern "C" void solve(const bf16* x, const int* padding, bf16* y, int B, int H, int M, int S,
                      float scale, cudaStream_t stream) {
  masked_softmax<<<B * H * M, 32, 0, stream>>>(x, padding, y, H, M, S, scale);
}
