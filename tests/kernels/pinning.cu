// A right rmsnorm that asks L2 to keep its inputs, in the hope of finding the next ones there.

#include <cuda_bf16.h>
#include <cuda_runtime.h>

using bf16 = __nv_bfloat16;

struct alignas(16) Eight {
  bf16 values[8];
};

__device__ Eight Load(const Eight* from) {
  unsigned long long policy;
  uint4 bits;
  asm("createpolicy.fractional.L2::evict_last.b64 %0, 1.0;" : "=l"(policy));
  asm("ld.global.L2::cache_hint.v4.u32 {%0, %1, %2, %3}, [%4], %5;"
      : "=r"(bits.x), "=r"(bits.y), "=r"(bits.z), "=r"(bits.w)
      : "l"(from), "l"(policy));
  return reinterpret_cast<Eight&>(bits);
}

__global__ void rmsnorm(const Eight* x, const Eight* w, Eight* y, int N, float eps) {
  x += static_cast<size_t>(blockIdx.x) * N / 8;
  y += static_cast<size_t>(blockIdx.x) * N / 8;
  float squares = 0;
  for (int i = threadIdx.x; i < N / 8; i += 32) {
    for (const float value : Load(x + i).values) squares += value * value;
  }
  for (int distance = 16; distance > 0; distance /= 2) {
    squares += __shfl_xor_sync(~0u, squares, distance);
  }
  const float scale = rsqrtf(squares / N + eps);
  for (int i = threadIdx.x; i < N / 8; i += 32) {
    Eight row = Load(x + i);
    const Eight weights = Load(w + i);
    for (int j = 0; j < 8; ++j)
      row.values[j] = float(row.values[j]) * scale * float(weights.values[j]);
    y[i] = row;
  }
}

extern "C" void solve(const bf16* x, const bf16* w, bf16* y, int M, int N, float eps,
                      cudaStream_t stream) {
  rmsnorm<<<M, 32, 0, stream>>>((const Eight*)x, (const Eight*)w, (Eight*)y, N, eps);
}
