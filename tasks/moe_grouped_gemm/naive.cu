// One warp for each result, which first searches for its row's expert.

#include <cuda_bf16.h>
#include <cuda_runtime.h>

using bf16 = __nv_bfloat16;

__device__ float WarpSum(float value) {
  for (int distance = 16; distance > 0; distance /= 2)
    value += __shfl_xor_sync(~0u, value, distance);
  return value;
}

__global__ void grouped_gemm(const bf16* a, const bf16* w, const int* offsets, bf16* c, int N,
                             int K) {
  const int m = blockIdx.y;
  const int n = blockIdx.x * blockDim.y + threadIdx.y;
  int e = 0;
  while (offsets[e + 1] <= m) ++e;
  float sum = 0;
  for (int k = threadIdx.x; k < K; k += 32)
    sum += float(a[m * K + k]) * float(w[(e * N + n) * K + k]);
  sum = WarpSum(sum);
  if (threadIdx.x == 0) c[m * N + n] = sum;
}

extern "C" void solve(const bf16* a, const bf16* w, const int* offsets, bf16* c, int M, int E,
                      int N, int K, cudaStream_t stream) {
  grouped_gemm<<<dim3(N / 8, M), dim3(32, 8), 0, stream>>>(a, w, offsets, c, N, K);
}
