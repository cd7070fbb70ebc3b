// One warp for each row: add and sum the squares, then scale what was stored.

#include <cuda_bf16.h>
#include <cuda_runtime.h>

using bf16 = __nv_bfloat16;

__device__ float WarpSum(float value) {
  for (int distance = 16; distance > 0; distance /= 2)
    value += __shfl_xor_sync(~0u, value, distance);
  return value;
}

__global__ void add_rmsnorm(const bf16* x, const bf16* residual, const bf16* w, bf16* y, bf16* sum,
                            int N, float eps) {
  const int row = blockIdx.x * N;
  float squares = 0;
  for (int n = threadIdx.x; n < N; n += 32) {
    const bf16 value = float(x[row + n]) + float(residual[row + n]);
    sum[row + n] = value;
    squares += float(value) * float(value);
  }
  const float inverse = rsqrtf(WarpSum(squares) / N + eps);
  for (int n = threadIdx.x; n < N; n += 32)
    y[row + n] = float(sum[row + n]) * inverse * float(w[n]);
}

extern "C" void solve(const bf16* x, const bf16* residual, const bf16* w, bf16* y,
                      bf16* residual_out, int M, int N, float eps, cudaStream_t stream) {
  add_rmsnorm<<<M, 32, 0, stream>>>(x, residual, w, y, residual_out, N, eps);
}
