// One warp for each query head walks its window, one key at a time.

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

__global__ void window(const bf16* q, const bf16* k, const bf16* v, bf16* out, int M, int S, int W,
                       int HQ, int HKV, float cap) {
  const int row = (blockIdx.y * HQ + blockIdx.x) * 128;
  const int last = S - M + blockIdx.y;
  Attention head(q + row);
  for (int s = max(last - W + 1, 0); s <= last; ++s) {
    const int at = (s * HKV + blockIdx.x / (HQ / HKV)) * 128;
    head.Add(cap * tanhf(head.Dot(k + at) / (sqrtf(128) * cap)), v + at);
  }
  for (int i = 0; i < 4; ++i) out[row + threadIdx.x + 32 * i] = head.sums[i] / head.total;
}

extern "C" void solve(const bf16* q, const bf16* k, const bf16* v, bf16* out, int M, int S, int W,
                      int HQ, int HKV, float cap, cudaStream_t stream) {
  window<<<dim3(HQ, M), 32, 0, stream>>>(q, k, v, out, M, S, W, HQ, HKV, cap);
}
