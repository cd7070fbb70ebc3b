// The textbook tiled product in fp32, which converts each element of a as it loads it.

#include <cuda_bf16.h>
#include <cuda_fp8.h>
#include <cuda_runtime.h>

using bf16 = __nv_bfloat16;

constexpr int kTile = 16;
constexpr dim3 kBlock(kTile, kTile);

dim3 Grid(int M, int N) { return dim3((N + kTile - 1) / kTile, (M + kTile - 1) / kTile); }

// This thread's element of a * w^T, where a(m, k) and w(n, k) read the operands.
template <typename A, typename W>
__device__ float Product(A a, W w, int M, int N, int K) {
  __shared__ float tiles[2][kTile][kTile + 1];
  const int m = blockIdx.y * kTile + threadIdx.y;
  const int n = blockIdx.x * kTile + threadIdx.y;
  float sum = 0;
  for (int k = threadIdx.x; k - threadIdx.x < K; k += kTile) {
    tiles[0][threadIdx.y][threadIdx.x] = m < M && k < K ? a(m, k) : 0;
    tiles[1][threadIdx.y][threadIdx.x] = n < N && k < K ? w(n, k) : 0;
    __syncthreads();
    for (int i = 0; i < kTile; ++i) sum += tiles[0][threadIdx.y][i] * tiles[1][threadIdx.x][i];
    __syncthreads();
  }
  return sum;
}

__global__ void gemm(const bf16* a, const __nv_fp8_e4m3* w, const float* a_scale,
                     const float* w_scale, bf16* c, int M, int N, int K) {
  const float scale = *a_scale;
  const auto left = [=](int m, int k) { return float(__nv_fp8_e4m3(float(a[m * K + k]) / scale)); };
  const auto right = [=](int n, int k) { return float(w[n * K + k]); };
  const float sum = Product(left, right, M, N, K);
  const int m = blockIdx.y * kTile + threadIdx.y;
  const int n = blockIdx.x * kTile + threadIdx.x;
  if (m < M && n < N) c[m * N + n] = sum * scale * w_scale[n];
}

extern "C" void solve(const bf16* a, const __nv_fp8_e4m3* w, const float* a_scale,
                      const float* w_scale, bf16* c, int M, int N, int K, cudaStream_t stream) {
  gemm<<<Grid(M, N), kBlock, 0, stream>>>(a, w, a_scale, w_scale, c, M, N, K);
}
