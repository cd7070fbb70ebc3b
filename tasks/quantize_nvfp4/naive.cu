// One thread for each block, which searches the sizes for the nearest.

#include <cuda_bf16.h>
#include <cuda_fp8.h>
#include <cuda_runtime.h>

#include <cstdint>

using bf16 = __nv_bfloat16;

__device__ int Code(float x) {
  constexpr float kMidpoints[] = {0.25f, 0.75f, 1.25f, 1.75f, 2.5f, 3.5f, 5};
  int index = 0;
  for (int i = 0; i < 7; ++i)
    index += i % 2 == 0 ? fabsf(x) > kMidpoints[i] : fabsf(x) >= kMidpoints[i];
  return __float_as_uint(x) >> 31 << 3 | index;
}

__global__ void quantize(const bf16* x, const float* global_scale, uint8_t* q,
                         __nv_fp8_e4m3* scales, int blocks) {
  const int b = blockIdx.x * blockDim.x + threadIdx.x;
  if (b >= blocks) return;
  float amax = 0;
  for (int i = 16 * b; i < 16 * b + 16; ++i) amax = fmaxf(amax, fabsf(x[i]));
  const __nv_fp8_e4m3 scale(__fdiv_rn(amax * *global_scale, 6));
  scales[b] = scale;
  const float factor = float(scale) == 0 ? 0 : __fdiv_rn(*global_scale, float(scale));
  for (int i = 8 * b; i < 8 * b + 8; ++i) {
    q[i] = Code(float(x[2 * i]) * factor) | Code(float(x[2 * i + 1]) * factor) << 4;
  }
}

extern "C" void solve(const bf16* x, const float* global_scale, uint8_t* q, __nv_fp8_e4m3* scales,
                      int M, int K, cudaStream_t stream) {
  quantize<<<(M * K / 16 + 127) / 128, 128, 0, stream>>>(x, global_scale, q, scales, M * K / 16);
}
