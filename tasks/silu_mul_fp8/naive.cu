// One warp for each group, with four values in each lane.

#include <cuda_bf16.h>
#include <cuda_fp8.h>
#include <cuda_runtime.h>

using bf16 = __nv_bfloat16;

__device__ float WarpMax(float value) {
  for (int distance = 16; distance > 0; distance /= 2) {
    value = fmaxf(value, __shfl_xor_sync(~0u, value, distance));
  }
  return value;
}

__global__ void silu_mul_fp8(const bf16* x, float* scales, __nv_fp8_e4m3* q, int I) {
  const int first = blockIdx.x * 128 + threadIdx.x;
  x += first / I * I + first;
  float y[4];
  float largest = 0;
  for (int j = 0; j < 4; ++j) {
    const float gate = x[32 * j];
    y[j] = gate / (1 + expf(-gate)) * float(x[I + 32 * j]);
    largest = fmaxf(largest, fabsf(y[j]));
  }
  const float scale = fmaxf(WarpMax(largest) / 448, 0x1p-18f);
  if (threadIdx.x == 0) scales[blockIdx.x] = scale;
  for (int j = 0; j < 4; ++j) q[first + 32 * j] = __nv_fp8_e4m3(y[j] / scale);
}

extern "C" void solve(const bf16* x, float* scales, __nv_fp8_e4m3* q, int M, int I,
                      cudaStream_t stream) {
  silu_mul_fp8<<<M * I / 128, 32, 0, stream>>>(x, scales, q, I);
}
