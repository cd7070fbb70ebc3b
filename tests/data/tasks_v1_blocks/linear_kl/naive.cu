// Two textbook tiled products store the logits in fp32, and then a warp reduces each row.

#include <cuda_bf16.h>
#include <cuda_runtime.h>

#include <cmath>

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

__global__ void head(const bf16* x, const bf16* w, float* logits, int M, int N, int K,
                     float temperature) {
  const int m = blockIdx.y * kTile + threadIdx.y;
  const int n = blockIdx.x * kTile + threadIdx.x;
  const float sum = Product(x, w, M, N, K);
  if (m < M && n < N) logits[m * N + n] = sum / temperature;
}

__device__ float WarpMax(float value) {
  for (int distance = 16; distance > 0; distance /= 2) {
    value = fmaxf(value, __shfl_xor_sync(~0u, value, distance));
  }
  return value;
}

__device__ float WarpSum(float value) {
  for (int distance = 16; distance > 0; distance /= 2)
    value += __shfl_xor_sync(~0u, value, distance);
  return value;
}

__device__ float LogSumExp(const float* logits, int V) {
  float largest = -INFINITY;
  for (int v = threadIdx.x; v < V; v += 32) largest = fmaxf(largest, logits[v]);
  largest = WarpMax(largest);
  float total = 0;
  for (int v = threadIdx.x; v < V; v += 32) total += expf(logits[v] - largest);
  return largest + logf(WarpSum(total));
}

__global__ void divergence(const float* t, const float* s, float* kl, int V) {
  t += blockIdx.x * V;
  s += blockIdx.x * V;
  const float t_lse = LogSumExp(t, V);
  const float s_lse = LogSumExp(s, V);
  float sum = 0;
  for (int v = threadIdx.x; v < V; v += 32)
    sum += expf(t[v] - t_lse) * (t[v] - t_lse - (s[v] - s_lse));
  sum = WarpSum(sum);
  if (threadIdx.x == 0) kl[blockIdx.x] = sum;
}

extern "C" void solve(const bf16* student, const bf16* teacher, const bf16* w_student,
                      const bf16* w_teacher, float* kl, int M, int H, int V, float temperature,
                      cudaStream_t stream) {
  float* logits = nullptr;
  cudaMallocAsync(&logits, 2 * sizeof(float) * M * V, stream);
  head<<<Grid(M, V), kBlock, 0, stream>>>(teacher, w_teacher, logits, M, V, H, temperature);
  head<<<Grid(M, V), kBlock, 0, stream>>>(student, w_student, logits + M * V, M, V, H, temperature);
  divergence<<<M, 32, 0, stream>>>(logits, logits + M * V, kl, V);
  cudaFreeAsync(logits, stream);
}
