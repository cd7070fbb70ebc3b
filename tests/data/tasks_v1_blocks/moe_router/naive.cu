// One thread for each token, which scans the experts once for each that it chooses.

#include <cuda_bf16.h>
#include <cuda_runtime.h>

#include <cmath>

using bf16 = __nv_bfloat16;

__device__ float Sigmoid(float x) { return 1 / (1 + expf(-x)); }

__global__ void route(const bf16* logits, const bf16* bias, int* experts, float* weights, int M,
                      int E, int top_k, float scaling) {
  const int m = blockIdx.x * blockDim.x + threadIdx.x;
  if (m >= M) return;
  logits += m * E;
  experts += m * top_k;
  unsigned taken[512 / 32] = {};
  float total = 0;
  for (int j = 0; j < top_k; ++j) {
    int best = 0;
    float best_score = -INFINITY;
    for (int e = 0; e < E; ++e) {
      const float score = Sigmoid(logits[e]) + float(bias[e]);
      if (score <= best_score || taken[e / 32] >> e % 32 & 1) continue;
      best = e;
      best_score = score;
    }
    taken[best / 32] |= 1u << best % 32;
    experts[j] = best;
    total += Sigmoid(logits[best]);
  }
  for (int j = 0; j < top_k; ++j)
    weights[m * top_k + j] = scaling * Sigmoid(logits[experts[j]]) / total;
}

extern "C" void solve(const bf16* logits, const bf16* bias, int* experts, float* weights, int M,
                      int E, int top_k, float scaling, cudaStream_t stream) {
  route<<<(M + 31) / 32, 32, 0, stream>>>(logits, bias, experts, weights, M, E, top_k, scaling);
}
