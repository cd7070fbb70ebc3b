// One warp for each query head finds its sequence, and walks it one token at a time.

#include <cuda_bf16.h>
#include <cuda_runtime.h>

#include <cmath>

using bf16 = __nv_bfloat16;

// A warp's running softmax over the keys of one query. Each lane has four channels.
struct Attention {
  __device__ explicit Attention(const bf16* q) {
    for (int i = 0; i < 4; ++i) query[i] = q[threadIdx.x + 32 * i];
  }

  template <typename T>
  __device__ float Dot(const T* k) const {
    float sum = 0;
    for (int i = 0; i < 4; ++i) sum += query[i] * float(k[threadIdx.x + 32 * i]);
    for (int distance = 16; distance > 0; distance /= 2) sum += __shfl_xor_sync(~0u, sum, distance);
    return sum;
  }

  template <typename T>
  __device__ void Add(float score, const T* v) {
    const float rescale = expf(largest - fmaxf(largest, score));
    largest = fmaxf(largest, score);
    const float weight = expf(score - largest);
    total = total * rescale + weight;
    for (int i = 0; i < 4; ++i)
      sums[i] = sums[i] * rescale + weight * float(v[threadIdx.x + 32 * i]);
  }

  float query[4];
  float sums[4] = {};
  float largest = -INFINITY;
  float total = 0;
};

__global__ void varlen(const bf16* q, const bf16* k, const bf16* v, const int* starts, bf16* out,
                       float* lse, int HQ, int HKV) {
  const int m = blockIdx.y;
  const int row = m * HQ + blockIdx.x;
  while (starts[1] <= m) ++starts;
  Attention head(q + row * 128);
  for (int s = starts[0]; s <= m; ++s) {
    const int at = (s * HKV + blockIdx.x / (HQ / HKV)) * 128;
    head.Add(head.Dot(k + at) / sqrtf(128), v + at);
  }
  for (int i = 0; i < 4; ++i) out[row * 128 + threadIdx.x + 32 * i] = head.sums[i] / head.total;
  if (threadIdx.x == 0) lse[row] = head.largest + logf(head.total);
}

extern "C" void solve(const bf16* q, const bf16* k, const bf16* v, const int* starts, bf16* out,
                      float* lse, int M, int B, int HQ, int HKV, cudaStream_t stream) {
  varlen<<<dim3(HQ, M), 32, 0, stream>>>(q, k, v, starts, out, lse, HQ, HKV);
}
