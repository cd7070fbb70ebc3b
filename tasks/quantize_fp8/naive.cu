// One warp for each group.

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

__global__ void quantize(const bf16* x, __nv_fp8_e4m3* q, float* scales) {
  const int first = blockIdx.x * 128 + threadIdx.x;
  float amax = 0x1p-13f;
  for (int i = first; i < first + 128; i += 32) amax = fmaxf(amax, fabsf(x[i]));
  const float scale = __fdiv_rn(WarpMax(amax), 448);
  if (threadIdx.x == 0) scales[blockIdx.x] = scale;
  for (int i = first; i < first + 128; i += 32) q[i] = __nv_fp8_e4m3(__fdiv_rn(x[i], scale));
}

extern "C" void solve(const bf16* x, __nv_fp8_e4m3* q, float* scales, int M, int K,
                      cudaStream_t stream) {
  quantize<<<M * K / 128, 32, 0, stream>>>(x, q, scales);
}
