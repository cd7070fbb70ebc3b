// One thread for each element.

#include <cuda_bf16.h>
#include <cuda_runtime.h>

using bf16 = __nv_bfloat16;

__global__ void snake(const bf16* x, const bf16* alpha, bf16* y, int count, int C, int T) {
  const int i = blockIdx.x * blockDim.x + threadIdx.x;
  if (i >= count) return;
  const float frequency = alpha[i / T % C];
  const float sine = sinf(frequency * float(x[i]));
  y[i] = float(x[i]) + sine * sine / frequency;
}

extern "C" void solve(const bf16* x, const bf16* alpha, bf16* y, int B, int C, int T,
                      cudaStream_t stream) {
  snake<<<(B * C * T + 255) / 256, 256, 0, stream>>>(x, alpha, y, B * C * T, C, T);
}
