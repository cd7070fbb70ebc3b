// One block for each head, in which every thread works out the weights for its own channel.

#include <cuda_bf16.h>
#include <cuda_runtime.h>

#include <cmath>

using bf16 = __nv_bfloat16;

__global__ void merge(const bf16* part_out, const float* part_lse, bf16* out, float* lse, int P) {
  float largest = -INFINITY;
  for (int p = 0; p < P; ++p) largest = fmaxf(largest, part_lse[p * gridDim.x + blockIdx.x]);
  float total = 0;
  float sum = 0;
  for (int p = 0; p < P && largest > -INFINITY; ++p) {
    const int part = p * gridDim.x + blockIdx.x;
    const float weight = expf(part_lse[part] - largest);
    total += weight;
    sum += weight * float(part_out[part * 128 + threadIdx.x]);
  }
  out[blockIdx.x * 128 + threadIdx.x] = total > 0 ? sum / total : 0;
  if (threadIdx.x == 0) lse[blockIdx.x] = largest + logf(total);
}

extern "C" void solve(const bf16* part_out, const float* part_lse, bf16* out, float* lse, int P,
                      int M, int H, cudaStream_t stream) {
  merge<<<M * H, 128, 0, stream>>>(part_out, part_lse, out, lse, P);
}
