// One block for each row finds the k-th largest score by bisection, and then collects those above
// it and enough of those equal to it.

#include <cuda_runtime.h>

constexpr int kThreads = 256;

// An unsigned number in the order of the floats.
__device__ unsigned Key(float score) {
  const unsigned bits = __float_as_uint(score);
  return bits >> 31 ? ~bits : bits | 0x80000000;
}

__global__ void topk(const float* scores, const int* lengths, int* indices, int N, int k) {
  __shared__ int counts[33];
  const int length = lengths[blockIdx.x];
  scores += blockIdx.x * N;
  indices += blockIdx.x * k;
  if (threadIdx.x < 33) counts[threadIdx.x] = 0;
  __syncthreads();

  unsigned cut = 0;
  for (int bit = 31; bit >= 0; --bit) {
    int count = 0;
    for (int i = threadIdx.x; i < length; i += kThreads)
      count += Key(scores[i]) >= (cut | 1u << bit);
    if (count > 0) atomicAdd(&counts[bit], count);
    __syncthreads();
    if (counts[bit] >= k) cut |= 1u << bit;
  }

  for (int i = threadIdx.x; i < length; i += kThreads) {
    if (Key(scores[i]) > cut) indices[atomicAdd(&counts[32], 1)] = i;
  }
  __syncthreads();
  for (int i = threadIdx.x; i < length; i += kThreads) {
    const int place = Key(scores[i]) == cut ? atomicAdd(&counts[32], 1) : k;
    if (place < k) indices[place] = i;
  }
  for (int j = length + threadIdx.x; j < k; j += kThreads) indices[j] = -1;
}

extern "C" void solve(const float* scores, const int* lengths, int* indices, int M, int N, int k,
                      cudaStream_t stream) {
  topk<<<M, kThreads, 0, stream>>>(scores, lengths, indices, N, k);
}
