// One warp finds the best token of each position, and then one thread checks each sequence.

#include <cuda_bf16.h>
#include <cuda_runtime.h>

using bf16 = __nv_bfloat16;

__global__ void argmax(const bf16* logits, int* tokens, int V) {
  logits += blockIdx.x * V;
  int index = 0;
  float best = logits[0];
  for (int v = threadIdx.x; v < V; v += 32) {
    if (float(logits[v]) <= best) continue;
    best = logits[v];
    index = v;
  }
  for (int distance = 16; distance > 0; distance /= 2) {
    const float other = __shfl_xor_sync(~0u, best, distance);
    const int other_index = __shfl_xor_sync(~0u, index, distance);
    if (other > best || (other == best && other_index < index)) index = other_index;
    best = fmaxf(best, other);
  }
  if (threadIdx.x == 0) tokens[blockIdx.x] = index;
}

__global__ void verify(const int* draft, int* tokens, int* accepted, int K) {
  const int b = threadIdx.x;
  int count = 0;
  while (count < K && draft[b * K + count] == tokens[b * (K + 1) + count]) ++count;
  accepted[b] = count;
  for (int j = count + 1; j <= K; ++j) tokens[b * (K + 1) + j] = -1;
}

extern "C" void solve(const bf16* logits, const int* draft, int* tokens, int* accepted, int B,
                      int K, int V, cudaStream_t stream) {
  argmax<<<B*(K + 1), 32, 0, stream>>>(logits, tokens, V);
  verify<<<1, B, 0, stream>>>(draft, tokens, accepted, K);
}
