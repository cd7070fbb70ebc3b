// One warp for each query head walks the sequence, and looks up the page of each position.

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

__global__ void paged(const bf16* q, const bf16* k, const bf16* v, const int* block_table,
                      const int* lengths, bf16* out, int T, int HQ, int HKV) {
  const int row = (blockIdx.y * HQ + blockIdx.x) * 128;
  Attention head(q + row);
  for (int s = 0; s < lengths[blockIdx.y]; ++s) {
    const int page = block_table[blockIdx.y * T + s / 16];
    const int at = ((page * HKV + blockIdx.x / (HQ / HKV)) * 16 + s % 16) * 128;
    head.Add(head.Dot(k + at) / sqrtf(128), v + at);
  }
  for (int i = 0; i < 4; ++i) out[row + threadIdx.x + 32 * i] = head.sums[i] / head.total;
}

extern "C" void solve(const bf16* q, const bf16* k_cache, const bf16* v_cache,
                      const int* block_table, const int* lengths, bf16* out, int B, int T, int HQ,
                      int HKV, cudaStream_t stream) {
  paged<<<dim3(HQ, B), 32, 0, stream>>>(q, k_cache, v_cache, block_table, lengths, out, T, HQ, HKV);
}
