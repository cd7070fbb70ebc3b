// One thread for each pair of elements, launched once for q and once for k.

#include <cuda_bf16.h>
#include <cuda_runtime.h>

using bf16 = __nv_bfloat16;

__global__ void rotate(const bf16* x, const int* coordinates, const float* frequencies, bf16* out) {
  const int d = threadIdx.x;
  const int i = (blockIdx.x * gridDim.y + blockIdx.y) * 72 + d;
  const float angle = coordinates[blockIdx.x * 2 + d / 18] * frequencies[d % 18];
  out[i] = float(x[i]) * cosf(angle) - float(x[i + 36]) * sinf(angle);
  out[i + 36] = float(x[i + 36]) * cosf(angle) + float(x[i]) * sinf(angle);
}

extern "C" void solve(const bf16* q, const bf16* k, const int* coordinates,
                      const float* frequencies, bf16* q_out, bf16* k_out, int M, int H,
                      cudaStream_t stream) {
  rotate<<<dim3(M, H), 36, 0, stream>>>(q, coordinates, frequencies, q_out);
  rotate<<<dim3(M, H), 36, 0, stream>>>(k, coordinates, frequencies, k_out);
}
