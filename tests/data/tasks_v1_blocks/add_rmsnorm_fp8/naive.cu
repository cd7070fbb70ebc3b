// One warp for each row, and three passes: the sum of squares, the largest size, the codes.

#include <cuda_bf16.h>
#include <cuda_fp8.h>
#include <cuda_runtime.h>

using bf16 = __nv_bfloat16;

__device__ float WarpSum(float value) {
  for (int distance = 16; distance > 0; distance /= 2)
    value += __shfl_xor_sync(~0u, value, distance);
  return value;
}

__device__ float WarpMax(float value) {
  for (int distance = 16; distance > 0; distance /= 2) {
    value = fmaxf(value, __shfl_xor_sync(~0u, value, distance));
  }
  return value;
}

__global__ void add_rmsnorm_fp8(const bf16* x, const bf16* residual, const bf16* w, float* scales,
                                __nv_fp8_e4m3* q, bf16* sum, int N, float eps) {
  const int row = blockIdx.x * N;
  float squares = 0;
  for (int i = row + threadIdx.x; i < row + N; i += 32) {
    sum[i] = float(x[i]) + float(residual[i]);
    squares += float(sum[i]) * float(sum[i]);
  }
  const float inverse = rsqrtf(WarpSum(squares) / N + eps);
  const auto y = [=](int n) { return float(sum[row + n]) * inverse * float(w[n]); };

  float largest = 0;
  for (int n = threadIdx.x; n < N; n += 32) largest = fmaxf(largest, fabsf(y(n)));
  const float scale = fmaxf(WarpMax(largest) / 448, 0x1p-18f);
  if (threadIdx.x == 0) scales[blockIdx.x] = scale;
  for (int n = threadIdx.x; n < N; n += 32) q[row + n] = __nv_fp8_e4m3(y(n) / scale);
}

extern "C" void solve(const bf16* x, const bf16* residual, const bf16* w, float* scale,
                      __nv_fp8_e4m3* q, bf16* residual_out, int M, int N, float eps,
                      cudaStream_t stream) {
  add_rmsnorm_fp8<<<M, 32, 0, stream>>>(x, residual, w, scale, q, residual_out, N, eps);
}
