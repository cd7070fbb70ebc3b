// One warp for each row. Each lane keeps its best, and then the lanes compare theirs.

#include <cuda_runtime.h>

__device__ bool Beats(float a, float b) { return a > b || (isnan(a) && !isnan(b)); }

__global__ void argmax(const float* logits, int* tokens, int V) {
  logits += blockIdx.x * V;
  int index = 0;
  float best = logits[0];
  for (int v = threadIdx.x; v < V; v += 32) {
    if (!Beats(logits[v], best)) continue;
    best = logits[v];
    index = v;
  }
  for (int distance = 16; distance > 0; distance /= 2) {
    const float other = __shfl_xor_sync(~0u, best, distance);
    const int other_index = __shfl_xor_sync(~0u, index, distance);
    if (!Beats(other, best) && (Beats(best, other) || index < other_index)) continue;
    best = other;
    index = other_index;
  }
  if (threadIdx.x == 0) tokens[blockIdx.x] = index;
}

extern "C" void solve(const float* logits, int* tokens, int M, int V, cudaStream_t stream) {
  argmax<<<M, 32, 0, stream>>>(logits, tokens, V);
}
