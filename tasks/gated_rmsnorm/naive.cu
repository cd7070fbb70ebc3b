// One warp for each head.

#include <cuda_bf16.h>
#include <cuda_runtime.h>

using bf16 = __nv_bfloat16;

__device__ float WarpSum(float value) {
  for (int distance = 16; distance > 0; distance /= 2)
    value += __shfl_xor_sync(~0u, value, distance);
  return value;
}

__global__ void gated_rmsnorm(const bf16* x, const bf16* z, const bf16* w, bf16* y, float eps) {
  const int head = blockIdx.x * 128;
  float squares = 0;
  for (int d = threadIdx.x; d < 128; d += 32) squares += float(x[head + d]) * float(x[head + d]);
  const float inverse = rsqrtf(WarpSum(squares) / 128 + eps);
  for (int d = threadIdx.x; d < 128; d += 32) {
    const float gate = z[head + d];
    y[head + d] = float(x[head + d]) * inverse * float(w[d]) * gate / (1 + expf(-gate));
  }
}

extern "C" void solve(const bf16* x, const bf16* z, const bf16* w, bf16* y, int M, int H, float eps,
                      cudaStream_t stream) {
  gated_rmsnorm<<<M * H, 32, 0, stream>>>(x, z, w, y, eps);
}
