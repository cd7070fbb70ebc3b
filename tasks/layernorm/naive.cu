// One warp for each row, and three passes: the mean, the variance, the result.

#include <cuda_bf16.h>
#include <cuda_runtime.h>

using bf16 = __nv_bfloat16;

__device__ float WarpSum(float value) {
  for (int distance = 16; distance > 0; distance /= 2)
    value += __shfl_xor_sync(~0u, value, distance);
  return value;
}

__global__ void layernorm(const bf16* x, const bf16* w, const bf16* bias, bf16* y, int N,
                          float eps) {
  x += blockIdx.x * N;
  y += blockIdx.x * N;
  float sum = 0;
  for (int n = threadIdx.x; n < N; n += 32) sum += float(x[n]);
  const float mean = WarpSum(sum) / N;
  float squares = 0;
  for (int n = threadIdx.x; n < N; n += 32) squares += (float(x[n]) - mean) * (float(x[n]) - mean);
  const float inverse = rsqrtf(WarpSum(squares) / N + eps);
  for (int n = threadIdx.x; n < N; n += 32) {
    y[n] = (float(x[n]) - mean) * inverse * float(w[n]) + float(bias[n]);
  }
}

extern "C" void solve(const bf16* x, const bf16* w, const bf16* bias, bf16* y, int M, int N,
                      float eps, cudaStream_t stream) {
  layernorm<<<M, 32, 0, stream>>>(x, w, bias, y, N, eps);
}
