// Two textbook tiled products, with the hidden layer in scratch memory.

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

__global__ void linear(const bf16* in, const bf16* w, const bf16* bias, bf16* out, int M, int N,
                       int K, bool gelu) {
  const int m = blockIdx.y * kTile + threadIdx.y;
  const int n = blockIdx.x * kTile + threadIdx.x;
  float u = Product(in, w, M, N, K);
  if (m >= M || n >= N) return;
  u += float(bias[n]);
  out[m * N + n] = gelu ? u / 2 * (1 + tanhf(0.79788456f * (u + 0.044715f * u * u * u))) : u;
}

extern "C" void solve(const bf16* x, const bf16* w1, const bf16* b1, const bf16* w2, const bf16* b2,
                      bf16* y, int M, int H, int I, cudaStream_t stream) {
  bf16* hidden = nullptr;
  cudaMallocAsync(&hidden, sizeof(bf16) * M * I, stream);
  linear<<<Grid(M, I), kBlock, 0, stream>>>(x, w1, b1, hidden, M, I, H, true);
  linear<<<Grid(M, H), kBlock, 0, stream>>>(hidden, w2, b2, y, M, H, I, false);
  cudaFreeAsync(hidden, stream);
}
