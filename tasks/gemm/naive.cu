// The textbook kernel: one thread for each result, and square tiles in shared memory.

#include <cuda_bf16.h>
#include <cuda_runtime.h>

constexpr int kTile = 16;

__global__ void gemm(const __nv_bfloat16* a, const __nv_bfloat16* w, __nv_bfloat16* c, int M, int N,
                     int K) {
  __shared__ float a_tile[kTile][kTile + 1];
  __shared__ float w_tile[kTile][kTile + 1];
  const int tx = threadIdx.x;
  const int ty = threadIdx.y;
  const int m = blockIdx.y * kTile + ty;
  const int n = blockIdx.x * kTile + tx;
  const int w_row = blockIdx.x * kTile + ty;

  float sum = 0;
  for (int first = 0; first < K; first += kTile) {
    const int k = first + tx;
    a_tile[ty][tx] = m < M && k < K ? __bfloat162float(a[m * K + k]) : 0;
    w_tile[ty][tx] = w_row < N && k < K ? __bfloat162float(w[w_row * K + k]) : 0;
    __syncthreads();
    for (int i = 0; i < kTile; ++i) sum += a_tile[ty][i] * w_tile[tx][i];
    __syncthreads();
  }
  if (m < M && n < N) c[m * N + n] = __float2bfloat16(sum);
}

extern "C" void solve(const __nv_bfloat16* a, const __nv_bfloat16* w, __nv_bfloat16* c, int M,
                      int N, int K, cudaStream_t stream) {
  const dim3 grid((N + kTile - 1) / kTile, (M + kTile - 1) / kTile);
  gemm<<<grid, dim3(kTile, kTile), 0, stream>>>(a, w, c, M, N, K);
}
