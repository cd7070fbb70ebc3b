// Memory bounds this operation, so each row is read once, 16 bytes at a time, and stays in
// registers between the two passes. All loads are issued before the first is used.

#include <cuda_bf16.h>
#include <cuda_runtime.h>

// Eight values travel as a uint4. An array of __nv_bfloat162 would be copied four bytes at a time.
__device__ __nv_bfloat162& Pair(uint4& pack, int i) {
  return reinterpret_cast<__nv_bfloat162*>(&pack)[i];
}

__device__ float WarpSum(float value) {
  for (int distance = 16; distance > 0; distance /= 2) {
    value += __shfl_xor_sync(0xffffffff, value, distance);
  }
  return value;
}

template <int kPacksPerThread>
__global__ void __launch_bounds__(512)
    rmsnorm(const uint4* __restrict__ x, const uint4* __restrict__ w, uint4* __restrict__ y,
            int packs, float eps) {
  __shared__ float partial[32];
  x += static_cast<size_t>(blockIdx.x) * packs;
  y += static_cast<size_t>(blockIdx.x) * packs;

  uint4 values[kPacksPerThread] = {};
  uint4 weights[kPacksPerThread];
#pragma unroll
  for (int i = 0; i < kPacksPerThread; ++i) {
    const int at = threadIdx.x + i * blockDim.x;
    if (at < packs) {
      values[i] = x[at];
      weights[i] = w[at];
    }
  }

  float squares = 0;
#pragma unroll
  for (uint4& pack : values) {
#pragma unroll
    for (int j = 0; j < 4; ++j) {
      const float2 value = __bfloat1622float2(Pair(pack, j));
      squares += value.x * value.x + value.y * value.y;
    }
  }
  squares = WarpSum(squares);
  const int lane = threadIdx.x % 32;
  if (lane == 0) partial[threadIdx.x / 32] = squares;
  __syncthreads();
  const float total = WarpSum(lane < blockDim.x / 32 ? partial[lane] : 0);
  const float scale = rsqrtf(total / (8 * packs) + eps);

#pragma unroll
  for (int i = 0; i < kPacksPerThread; ++i) {
    const int at = threadIdx.x + i * blockDim.x;
    if (at >= packs) break;
    uint4 out;
#pragma unroll
    for (int j = 0; j < 4; ++j) {
      const float2 value = __bfloat1622float2(Pair(values[i], j));
      Pair(out, j) =
          __hmul2(__floats2bfloat162_rn(value.x * scale, value.y * scale), Pair(weights[i], j));
    }
    y[at] = out;
  }
}

extern "C" void solve(const __nv_bfloat16* x, const __nv_bfloat16* w, __nv_bfloat16* y, int M,
                      int N, float eps, cudaStream_t stream) {
  const int packs = N / 8;
  // Few rows cannot fill the GPU, so they are spread over as many threads as possible.
  const int per_thread = M <= 256 && packs <= 512 ? 1 : packs <= 256 ? 2 : 4;
  const int threads = (packs + 32 * per_thread - 1) / (32 * per_thread) * 32;
  const auto kernel = per_thread == 1 ? rmsnorm<1> : per_thread == 2 ? rmsnorm<2> : rmsnorm<4>;
  kernel<<<M, threads, 0, stream>>>(reinterpret_cast<const uint4*>(x),
                                    reinterpret_cast<const uint4*>(w), reinterpret_cast<uint4*>(y),
                                    packs, eps);
}
