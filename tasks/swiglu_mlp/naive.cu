// Unfused, as a framework would run it: three textbook matrix products and an elementwise kernel,
// with every intermediate stored in bf16.

#include <cuda_bf16.h>
#include <cuda_runtime.h>

using bf16 = __nv_bfloat16;

constexpr int kTile = 16;

__device__ float LoadOrZero(const bf16* matrix, int row, int rows, int column, int columns) {
  return row < rows && column < columns ? __bfloat162float(matrix[row * columns + column]) : 0;
}

// out = in * weight^T
__global__ void linear(const bf16* in, const bf16* weight, bf16* out, int rows, int outs, int ins) {
  __shared__ float tiles[2][kTile][kTile + 1];
  const int row = blockIdx.y * kTile + threadIdx.y;
  const int column = blockIdx.x * kTile + threadIdx.x;
  float sum = 0;
  for (int k = threadIdx.x; k - threadIdx.x < ins; k += kTile) {
    tiles[0][threadIdx.y][threadIdx.x] = LoadOrZero(in, row, rows, k, ins);
    tiles[1][threadIdx.y][threadIdx.x] =
        LoadOrZero(weight, blockIdx.x * kTile + threadIdx.y, outs, k, ins);
    __syncthreads();
    for (int i = 0; i < kTile; ++i) sum += tiles[0][threadIdx.y][i] * tiles[1][threadIdx.x][i];
    __syncthreads();
  }
  if (row < rows && column < outs) out[row * outs + column] = __float2bfloat16(sum);
}

__global__ void silu_mul(bf16* gate, const bf16* up, int count) {
  const int i = blockIdx.x * blockDim.x + threadIdx.x;
  if (i >= count) return;
  const float g = __bfloat162float(gate[i]);
  gate[i] = __hmul(__float2bfloat16(g / (1 + expf(-g))), up[i]);
}

void Linear(const bf16* in, const bf16* weight, bf16* out, int rows, int outs, int ins,
            cudaStream_t stream) {
  const dim3 grid((outs + kTile - 1) / kTile, (rows + kTile - 1) / kTile);
  linear<<<grid, dim3(kTile, kTile), 0, stream>>>(in, weight, out, rows, outs, ins);
}

extern "C" void solve(const bf16* x, const bf16* w_gate, const bf16* w_up, const bf16* w_down,
                      bf16* y, int M, int H, int I, cudaStream_t stream) {
  bf16* gate = nullptr;
  bf16* up = nullptr;
  cudaMallocAsync(&gate, sizeof(bf16) * M * I, stream);
  cudaMallocAsync(&up, sizeof(bf16) * M * I, stream);
  Linear(x, w_gate, gate, M, I, H, stream);
  Linear(x, w_up, up, M, I, H, stream);
  silu_mul<<<(M * I + 255) / 256, 256, 0, stream>>>(gate, up, M * I);
  Linear(gate, w_down, y, M, H, I, stream);
  cudaFreeAsync(gate, stream);
  cudaFreeAsync(up, stream);
}
