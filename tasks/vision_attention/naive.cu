// One thread for each head of a patch walks its image with a running softmax.

#include <cuda_bf16.h>
#include <cuda_runtime.h>

#include <cmath>

using bf16 = __nv_bfloat16;

constexpr int kHead = 72;

__global__ void attention(const bf16* q, const bf16* k, const bf16* v, const int* starts, bf16* out,
                          int M, int H) {
  const int m = blockIdx.x * blockDim.x + threadIdx.x;
  if (m >= M) return;
  const int row = (m * H + blockIdx.y) * kHead;
  while (starts[1] <= m) ++starts;

  float largest = -INFINITY;
  float total = 0;
  float sums[kHead] = {};
  for (int s = starts[0]; s < starts[1]; ++s) {
    const int at = (s * H + blockIdx.y) * kHead;
    float score = 0;
    for (int d = 0; d < kHead; ++d) score += float(q[row + d]) * float(k[at + d]);
    score /= sqrtf(kHead);
    const float rescale = expf(largest - fmaxf(largest, score));
    largest = fmaxf(largest, score);
    const float weight = expf(score - largest);
    total = total * rescale + weight;
    for (int d = 0; d < kHead; ++d) sums[d] = sums[d] * rescale + weight * float(v[at + d]);
  }
  for (int d = 0; d < kHead; ++d) out[row + d] = sums[d] / total;
}

extern "C" void solve(const bf16* q, const bf16* k, const bf16* v, const int* starts, bf16* out,
                      int M, int B, int H, cudaStream_t stream) {
  attention<<<dim3((M + 31) / 32, H), 32, 0, stream>>>(q, k, v, starts, out, M, H);
}
