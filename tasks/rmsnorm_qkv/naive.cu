// Unfused: a warp normalises each row into scratch memory, and three tiled products follow.

#include <cuda_bf16.h>
#include <cuda_runtime.h>

using bf16 = __nv_bfloat16;

__device__ float WarpSum(float value) {
  for (int distance = 16; distance > 0; distance /= 2)
    value += __shfl_xor_sync(~0u, value, distance);
  return value;
}

__global__ void rmsnorm(const bf16* x, const bf16* w, bf16* h, int K, float eps) {
  const int row = blockIdx.x * K;
  float squares = 0;
  for (int j = threadIdx.x; j < K; j += 32) squares += float(x[row + j]) * float(x[row + j]);
  const float inverse = rsqrtf(WarpSum(squares) / K + eps);
  for (int j = threadIdx.x; j < K; j += 32) h[row + j] = float(x[row + j]) * inverse * float(w[j]);
}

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

__global__ void project(const bf16* h, const bf16* w, bf16* out, int M, int N, int K) {
  const int m = blockIdx.y * kTile + threadIdx.y;
  const int n = blockIdx.x * kTile + threadIdx.x;
  const float sum = Product(h, w, M, N, K);
  if (m < M && n < N) out[m * N + n] = sum;
}

extern "C" void solve(const bf16* x, const bf16* norm_weight, const bf16* w, bf16* q, bf16* k,
                      bf16* v, int M, int NQ, int NKV, int K, float eps, cudaStream_t stream) {
  bf16* h = nullptr;
  cudaMallocAsync(&h, sizeof(bf16) * M * K, stream);
  rmsnorm<<<M, 32, 0, stream>>>(x, norm_weight, h, K, eps);
  project<<<Grid(M, NQ), kBlock, 0, stream>>>(h, w, q, M, NQ, K);
  project<<<Grid(M, NKV), kBlock, 0, stream>>>(h, w + NQ * K, k, M, NKV, K);
  project<<<Grid(M, NKV), kBlock, 0, stream>>>(h, w + (NQ + NKV) * K, v, M, NKV, K);
  cudaFreeAsync(h, stream);
}
