// One block for each head of a token, and one thread for each pair of elements.

#include <cuda_bf16.h>
#include <cuda_runtime.h>

using bf16 = __nv_bfloat16;

__device__ void Rotate(const bf16* head, const float* cos_sin, bf16* out) {
  const int d = threadIdx.x;
  out[d] = float(head[d]) * cos_sin[d] - float(head[d + 64]) * cos_sin[d + 64];
  out[d + 64] = float(head[d + 64]) * cos_sin[d] + float(head[d]) * cos_sin[d + 64];
}

__global__ void rotate(const bf16* q, const float* cos_sin, const int* positions, bf16* q_out) {
  const int head = (blockIdx.x * gridDim.y + blockIdx.y) * 128;
  Rotate(q + head, cos_sin + positions[blockIdx.x] * 128, q_out + head);
}

__global__ void append(const bf16* k, const bf16* v, const float* cos_sin, const int* positions,
                       const int* slots, bf16* k_cache, bf16* v_cache, int page_size) {
  const int slot = slots[blockIdx.x];
  if (slot < 0) return;
  const int from = (blockIdx.x * gridDim.y + blockIdx.y) * 128;
  const int to = ((slot / page_size * gridDim.y + blockIdx.y) * page_size + slot % page_size) * 128;
  Rotate(k + from, cos_sin + positions[blockIdx.x] * 128, k_cache + to);
  for (int d = threadIdx.x; d < 128; d += 64) v_cache[to + d] = v[from + d];
}

extern "C" void solve(const bf16* q, const bf16* k, const bf16* v, const float* cos_sin,
                      const int* positions, const int* slots, bf16* q_out, bf16* k_cache,
                      bf16* v_cache, int M, int HQ, int HKV, int P, int pages, int page_size,
                      cudaStream_t stream) {
  rotate<<<dim3(M, HQ), 64, 0, stream>>>(q, cos_sin, positions, q_out);
  append<<<dim3(M, HKV), 64, 0, stream>>>(k, v, cos_sin, positions, slots, k_cache, v_cache,
                                          page_size);
}
