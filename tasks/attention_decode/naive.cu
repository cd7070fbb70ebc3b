// One warp for each query head walks the sequence, one position at a time, with a running softmax.

#include <cuda_bf16.h>
#include <cuda_runtime.h>

#include <cmath>

using bf16 = __nv_bfloat16;

constexpr int kHead = 128;
constexpr int kPerLane = kHead / 32;

__global__ void attention(const bf16* q, const bf16* k, const bf16* v, const int* lengths,
                          bf16* out, int S, int HQ, int HKV) {
  const int head = blockIdx.x;
  const int b = blockIdx.y;
  const int row = (b * HQ + head) * kHead + threadIdx.x;

  float largest = -INFINITY;
  float total = 0;
  float sums[kPerLane] = {};
  for (int s = 0; s < lengths[b]; ++s) {
    const int at = ((b * S + s) * HKV + head / (HQ / HKV)) * kHead + threadIdx.x;
    float score = 0;
    for (int i = 0; i < kPerLane; ++i) {
      score += __bfloat162float(q[row + 32 * i]) * __bfloat162float(k[at + 32 * i]);
    }
    for (int distance = 16; distance > 0; distance /= 2) {
      score += __shfl_xor_sync(0xffffffff, score, distance);
    }
    score /= sqrtf(kHead);

    const float rescale = expf(largest - fmaxf(largest, score));
    largest = fmaxf(largest, score);
    const float weight = expf(score - largest);
    total = total * rescale + weight;
    for (int i = 0; i < kPerLane; ++i) {
      sums[i] = sums[i] * rescale + weight * __bfloat162float(v[at + 32 * i]);
    }
  }
  for (int i = 0; i < kPerLane; ++i) out[row + 32 * i] = __float2bfloat16(sums[i] / total);
}

extern "C" void solve(const bf16* q, const bf16* k, const bf16* v, const int* lengths, bf16* out,
                      int B, int S, int HQ, int HKV, cudaStream_t stream) {
  attention<<<dim3(HQ, B), 32, 0, stream>>>(q, k, v, lengths, out, S, HQ, HKV);
}
