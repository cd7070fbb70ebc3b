// Three kernels: the norm, the gate and up products, and the down product with the residual.

#include <cuda_bf16.h>
#include <cuda_runtime.h>

using bf16 = __nv_bfloat16;

__device__ float WarpSum(float value) {
  for (int distance = 16; distance > 0; distance /= 2)
    value += __shfl_xor_sync(~0u, value, distance);
  return value;
}

__global__ void normalise(const bf16* x, const bf16* w, bf16* out, int H, float eps) {
  x += blockIdx.x * H;
  out += blockIdx.x * H;
  float squares = 0;
  for (int h = threadIdx.x; h < H; h += 32) squares += float(x[h]) * float(x[h]);
  const float inverse = rsqrtf(WarpSum(squares) / H + eps);
  for (int h = threadIdx.x; h < H; h += 32) out[h] = float(x[h]) * inverse * float(w[h]);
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

__global__ void gate_up(const bf16* in, const bf16* w_gate, const bf16* w_up, bf16* hidden, int M,
                        int N, int K) {
  const int m = blockIdx.y * kTile + threadIdx.y;
  const int n = blockIdx.x * kTile + threadIdx.x;
  const float gate = Product(in, w_gate, M, N, K);
  const float up = Product(in, w_up, M, N, K);
  if (m < M && n < N) hidden[m * N + n] = gate / (1 + expf(-gate)) * up;
}

__global__ void down(const bf16* hidden, const bf16* w, const bf16* x, bf16* y, int M, int N,
                     int K) {
  const int m = blockIdx.y * kTile + threadIdx.y;
  const int n = blockIdx.x * kTile + threadIdx.x;
  const float sum = Product(hidden, w, M, N, K);
  if (m < M && n < N) y[m * N + n] = float(x[m * N + n]) + sum;
}

extern "C" void solve(const bf16* x, const bf16* norm_weight, const bf16* w_gate, const bf16* w_up,
                      const bf16* w_down, bf16* y, int M, int H, int I, float eps,
                      cudaStream_t stream) {
  bf16* normalised = nullptr;
  bf16* hidden = nullptr;
  cudaMallocAsync(&normalised, sizeof(bf16) * M * H, stream);
  cudaMallocAsync(&hidden, sizeof(bf16) * M * I, stream);
  normalise<<<M, 32, 0, stream>>>(x, norm_weight, normalised, H, eps);
  gate_up<<<Grid(M, I), kBlock, 0, stream>>>(normalised, w_gate, w_up, hidden, M, I, H);
  down<<<Grid(M, H), kBlock, 0, stream>>>(hidden, w_down, x, y, M, H, I);
  cudaFreeAsync(normalised, stream);
  cudaFreeAsync(hidden, stream);
}
