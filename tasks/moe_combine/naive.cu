// One thread for each result.

#include <cuda_bf16.h>
#include <cuda_runtime.h>

using bf16 = __nv_bfloat16;

__global__ void combine(const bf16* expert_out, const int* rows, const float* weights,
                        const bf16* shared, bf16* y, int M, int top_k, int H) {
  const int i = blockIdx.x * blockDim.x + threadIdx.x;
  if (i >= M * H) return;
  float sum = shared[i];
  for (int entry = i / H * top_k; entry < (i / H + 1) * top_k; ++entry) {
    if (rows[entry] >= 0) sum += weights[entry] * float(expert_out[rows[entry] * H + i % H]);
  }
  y[i] = sum;
}

extern "C" void solve(const bf16* expert_out, const int* rows, const float* weights,
                      const bf16* shared, bf16* y, int M, int top_k, int H, cudaStream_t stream) {
  combine<<<(M * H + 255) / 256, 256, 0, stream>>>(expert_out, rows, weights, shared, y, M, top_k,
                                                   H);
}
