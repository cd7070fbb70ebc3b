// One thread for each result, which takes four products at a time.

#include <cuda_bf16.h>
#include <cuda_runtime.h>

#include <cstdint>

using bf16 = __nv_bfloat16;

__global__ void gemm(const int* a, const int* w, const float* a_scale, const float* w_scale,
                     bf16* c, int M, int N, int words) {
  const int m = blockIdx.y * 16 + threadIdx.y;
  const int n = blockIdx.x * 16 + threadIdx.x;
  if (m >= M) return;
  int sum = 0;
  for (int k = 0; k < words; ++k) sum = __dp4a(a[m * words + k], w[n * words + k], sum);
  c[m * N + n] = sum * (a_scale[m] * w_scale[n]);
}

extern "C" void solve(const int8_t* a, const int8_t* w, const float* a_scale, const float* w_scale,
                      bf16* c, int M, int N, int K, cudaStream_t stream) {
  gemm<<<dim3(N / 16, (M + 15) / 16), dim3(16, 16), 0, stream>>>(reinterpret_cast<const int*>(a),
                                                                 reinterpret_cast<const int*>(w),
                                                                 a_scale, w_scale, c, M, N, K / 4);
}
