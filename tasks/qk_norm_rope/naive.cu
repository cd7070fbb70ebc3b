// One warp for each head, launched once for q and once for k.

#include <cuda_bf16.h>
#include <cuda_runtime.h>

using bf16 = __nv_bfloat16;

__device__ float WarpSum(float value) {
  for (int distance = 16; distance > 0; distance /= 2)
    value += __shfl_xor_sync(~0u, value, distance);
  return value;
}

__global__ void norm_rope(const bf16* x, const bf16* w, const float* cos_sin, const int* positions,
                          bf16* out, int heads, float eps) {
  x += blockIdx.x * 128;
  out += blockIdx.x * 128;
  cos_sin += positions[blockIdx.x / heads] * 128;
  float squares = 0;
  for (int d = threadIdx.x; d < 128; d += 32) squares += float(x[d]) * float(x[d]);
  const float inverse = rsqrtf(WarpSum(squares) / 128 + eps);
  for (int d = threadIdx.x; d < 64; d += 32) {
    const float low = float(x[d]) * inverse * float(w[d]);
    const float high = float(x[d + 64]) * inverse * float(w[d + 64]);
    out[d] = low * cos_sin[d] - high * cos_sin[d + 64];
    out[d + 64] = high * cos_sin[d] + low * cos_sin[d + 64];
  }
}

extern "C" void solve(const bf16* q, const bf16* k, const bf16* q_weight, const bf16* k_weight,
                      const float* cos_sin, const int* positions, bf16* q_out, bf16* k_out, int M,
                      int HQ, int HKV, int P, float eps, cudaStream_t stream) {
  norm_rope<<<M * HQ, 32, 0, stream>>>(q, q_weight, cos_sin, positions, q_out, HQ, eps);
  norm_rope<<<M * HKV, 32, 0, stream>>>(k, k_weight, cos_sin, positions, k_out, HKV, eps);
}
