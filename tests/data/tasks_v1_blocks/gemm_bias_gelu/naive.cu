// The textbook tiled product, with the bias and GELU applied to each result.

#include <cuda_bf16.h>
#include <cuda_runtime.h>

using bf16 = __nv_bfloat16;

constexpr int kTile = 16;
constexpr dim3 kBlock(kTile, kTile);

dim3 Grid(int M, int N) { return dim3((N + kTile - 1) / kTile, (M + kTile - 1) / kTile); }

// This thread's element of a * w^T.
template <typename T>
__device__ float Product(const T* a, const T* w, int M, int N, int K) {
  __shared__ float tiles[2][kTile][kTile + 1];
  const int m = blockIdx.y * kTile + threadIdx.y;
  const int n = blockIdx.x * kTile + threadIdx.y;
  float sum = 0;
  for (int k = threadIdx.x; k - threadIdx.x < K; k += kTile) {
    tiles[0][threadIdx.y][threadIdx.x] = m < M && k < K ? float(a[m * K + k]) : 0;
    tiles[1][threadIdx.y][threadIdx.x] = n < N && k < K ? float(w[n * K + k]) : 0;
    __syncthreads();
    for (int i = 0; i < kTile; ++i) sum += tiles[0][threadIdx.y][i] * tiles[1][threadIdx.x][i];
    __syncthreads();
  }
  return sum;
}

__global__ void gemm(const bf16* a, const bf16* w, const bf16* bias, bf16* c, int M, int N, int K) {
  const int m = blockIdx.y * kTile + threadIdx.y;
  const int n = blockIdx.x * kTile + threadIdx.x;
  const float sum = Product(a, w, M, N, K);
  if (m >= M || n >= N) return;
  const float h = sum + float(bias[n]);
  c[m * N + n] = h / 2 * (1 + tanhf(0.79788456f * (h + 0.044715f * h * h * h)));
}

extern "C" void solve(const bf16* a, const bf16* w, const bf16* bias, bf16* c, int M, int N, int K,
                      cudaStream_t stream) {
  gemm<<<Grid(M, N), kBlock, 0, stream>>>(a, w, bias, c, M, N, K);
}
