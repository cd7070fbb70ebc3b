// A warp normalises each patch into scratch memory, and two textbook tiled products follow.

#include <cuda_bf16.h>
#include <cuda_runtime.h>

using bf16 = __nv_bfloat16;

__device__ float WarpSum(float value) {
  for (int distance = 16; distance > 0; distance /= 2)
    value += __shfl_xor_sync(~0u, value, distance);
  return value;
}

__global__ void layernorm(const bf16* x, const bf16* w, const bf16* bias, bf16* z, int H,
                          float eps) {
  const int patch = blockIdx.x * H;
  float sum = 0;
  float squares = 0;
  for (int i = patch + threadIdx.x; i < patch + H; i += 32) {
    sum += float(x[i]);
    squares += float(x[i]) * float(x[i]);
  }
  const float mean = WarpSum(sum) / H;
  const float inverse = rsqrtf(WarpSum(squares) / H - mean * mean + eps);
  for (int h = threadIdx.x; h < H; h += 32) {
    z[patch + h] = (float(x[patch + h]) - mean) * inverse * float(w[h]) + float(bias[h]);
  }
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

__global__ void linear(const bf16* in, const bf16* w, const bf16* bias, bf16* out, int M, int N,
                       int K, bool gelu) {
  const int m = blockIdx.y * kTile + threadIdx.y;
  const int n = blockIdx.x * kTile + threadIdx.x;
  float u = Product(in, w, M, N, K);
  if (m >= M || n >= N) return;
  u += float(bias[n]);
  out[m * N + n] = gelu ? u / 2 * (1 + erff(u * 0.70710678f)) : u;
}

extern "C" void solve(const bf16* x, const bf16* norm_weight, const bf16* norm_bias, const bf16* w1,
                      const bf16* b1, const bf16* w2, const bf16* b2, bf16* y, int M, int H, int N,
                      float eps, cudaStream_t stream) {
  const int width = 4 * H;
  bf16* z = nullptr;
  bf16* hidden = nullptr;
  cudaMallocAsync(&z, sizeof(bf16) * M * width, stream);
  cudaMallocAsync(&hidden, sizeof(bf16) * M * width, stream);
  layernorm<<<4 * M, 32, 0, stream>>>(x, norm_weight, norm_bias, z, H, eps);
  linear<<<Grid(M, width), kBlock, 0, stream>>>(z, w1, b1, hidden, M, width, width, true);
  linear<<<Grid(M, N), kBlock, 0, stream>>>(hidden, w2, b2, y, M, N, width, false);
  cudaFreeAsync(z, stream);
  cudaFreeAsync(hidden, stream);
}
