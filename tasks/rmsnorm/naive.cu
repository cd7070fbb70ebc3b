// One block for each row: sum the squares with a tree in shared memory, then scale.

#include <cuda_bf16.h>
#include <cuda_runtime.h>

constexpr int kThreads = 256;

__global__ void rmsnorm(const __nv_bfloat16* x, const __nv_bfloat16* w, __nv_bfloat16* y, int N,
                        float eps) {
  __shared__ float partial[kThreads];
  x += static_cast<size_t>(blockIdx.x) * N;
  y += static_cast<size_t>(blockIdx.x) * N;

  float squares = 0;
  for (int n = threadIdx.x; n < N; n += kThreads) {
    const float value = __bfloat162float(x[n]);
    squares += value * value;
  }
  partial[threadIdx.x] = squares;
  __syncthreads();
  for (int half = kThreads / 2; half > 0; half /= 2) {
    if (threadIdx.x < half) partial[threadIdx.x] += partial[threadIdx.x + half];
    __syncthreads();
  }

  const float scale = rsqrtf(partial[0] / N + eps);
  for (int n = threadIdx.x; n < N; n += kThreads) {
    y[n] = __float2bfloat16(__bfloat162float(x[n]) * scale * __bfloat162float(w[n]));
  }
}

extern "C" void solve(const __nv_bfloat16* x, const __nv_bfloat16* w, __nv_bfloat16* y, int M,
                      int N, float eps, cudaStream_t stream) {
  rmsnorm<<<M, kThreads, 0, stream>>>(x, w, y, N, eps);
}
