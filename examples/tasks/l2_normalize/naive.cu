// One thread for each row.

#include <cuda_bf16.h>
#include <cuda_runtime.h>

using bf16 = __nv_bfloat16;

__global__ void l2_normalize(const bf16* x, const bf16* gain, bf16* y, int M, int N, float eps) {
  const int m = blockIdx.x * blockDim.x + threadIdx.x;
  if (m >= M) return;
  float squares = 0;
  for (int n = 0; n < N; ++n) squares += float(x[m * N + n]) * float(x[m * N + n]);
  const float inverse = rsqrtf(squares + eps);
  for (int n = 0; n < N; ++n) y[m * N + n] = float(x[m * N + n]) * inverse * float(gain[n]);
}

extern "C" void solve(const bf16* x, const bf16* gain, bf16* y, int M, int N, float eps,
                      cudaStream_t stream) {
  l2_normalize<<<(M + 31) / 32, 32, 0, stream>>>(x, gain, y, M, N, eps);
}
