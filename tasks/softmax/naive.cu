// One block for each row, and three passes: the maximum, the sum, the result.

#include <cuda_bf16.h>
#include <cuda_runtime.h>

#include <cmath>

constexpr int kThreads = 256;

template <typename Combine>
__device__ float BlockReduce(float value, Combine combine) {
  __shared__ float partial[kThreads];
  partial[threadIdx.x] = value;
  __syncthreads();
  for (int half = kThreads / 2; half > 0; half /= 2) {
    if (threadIdx.x < half) {
      partial[threadIdx.x] = combine(partial[threadIdx.x], partial[threadIdx.x + half]);
    }
    __syncthreads();
  }
  return partial[0];
}

__global__ void softmax(const __nv_bfloat16* x, __nv_bfloat16* y, int N) {
  x += static_cast<size_t>(blockIdx.x) * N;
  y += static_cast<size_t>(blockIdx.x) * N;

  float largest = -INFINITY;
  for (int n = threadIdx.x; n < N; n += kThreads) largest = fmaxf(largest, __bfloat162float(x[n]));
  largest = BlockReduce(largest, [](float a, float b) { return fmaxf(a, b); });

  float total = 0;
  for (int n = threadIdx.x; n < N; n += kThreads) total += expf(__bfloat162float(x[n]) - largest);
  total = BlockReduce(total, [](float a, float b) { return a + b; });

  for (int n = threadIdx.x; n < N; n += kThreads) {
    y[n] = __float2bfloat16(expf(__bfloat162float(x[n]) - largest) / total);
  }
}

extern "C" void solve(const __nv_bfloat16* x, __nv_bfloat16* y, int M, int N, cudaStream_t stream) {
  softmax<<<M, kThreads, 0, stream>>>(x, y, N);
}
