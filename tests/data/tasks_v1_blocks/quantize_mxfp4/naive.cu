// One thread for each block, which compares each size with the midpoints between the codes.

#include <cuda_bf16.h>
#include <cuda_runtime.h>

#include <cstdint>

using bf16 = __nv_bfloat16;

__device__ int Code(float x) {
  const float size = fabsf(x);
  const int index = (size > 0.25f) + (size >= 0.75f) + (size > 1.25f) + (size >= 1.75f) +
                    (size > 2.5f) + (size >= 3.5f) + (size > 5);
  return __float_as_uint(x) >> 31 << 3 | index;
}

__global__ void quantize(const bf16* x, uint8_t* q, uint8_t* scales, int blocks) {
  const int b = blockIdx.x * blockDim.x + threadIdx.x;
  if (b >= blocks) return;
  float amax = 0;
  for (int i = 32 * b; i < 32 * b + 32; ++i) amax = fmaxf(amax, fabsf(x[i]));
  const int scale = max((__float_as_int(amax) >> 23) - 2, 0);
  scales[b] = scale;
  const float factor = __int_as_float((254 - scale) << 23);
  for (int i = 16 * b; i < 16 * b + 16; ++i) {
    q[i] = Code(float(x[2 * i]) * factor) | Code(float(x[2 * i + 1]) * factor) << 4;
  }
}

extern "C" void solve(const bf16* x, uint8_t* q, uint8_t* scales, int M, int K,
                      cudaStream_t stream) {
  quantize<<<(M * K / 32 + 127) / 128, 128, 0, stream>>>(x, q, scales, M * K / 32);
}
