// One thread for each result.

#include <cuda_bf16.h>
#include <cuda_runtime.h>

using bf16 = __nv_bfloat16;

__global__ void silu_mul(const bf16* x, bf16* y, int M, int I) {
  const int i = blockIdx.x * blockDim.x + threadIdx.x;
  if (i >= M * I) return;
  const float gate = x[i / I * I + i];
  y[i] = gate / (1 + expf(-gate)) * float(x[i / I * I + i + I]);
}

extern "C" void solve(const bf16* x, bf16* y, int M, int I, cudaStream_t stream) {
  silu_mul<<<(M * I + 255) / 256, 256, 0, stream>>>(x, y, M, I);
}
