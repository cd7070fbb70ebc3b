// One block for each head, and one thread for each column of its state, which it reads twice.

#include <cuda_bf16.h>
#include <cuda_runtime.h>

using bf16 = __nv_bfloat16;

__device__ float InverseLength(const bf16* x, int count) {
  float squares = 0;
  for (int i = 0; i < count; ++i) squares += float(x[i]) * float(x[i]);
  return rsqrtf(squares + 1e-6f);
}

__global__ void step(const bf16* q, const bf16* k, const bf16* v, const float* g, const bf16* beta,
                     bf16* out, float* state, int group, int DK, int DV) {
  const int head = blockIdx.x;
  q += head / group * DK;
  k += head / group * DK;
  state += head * DK * DV + threadIdx.x;
  const float decay = expf(g[head]);
  const float k_inverse = InverseLength(k, DK);

  float recalled = 0;
  for (int i = 0; i < DK; ++i) recalled += float(k[i]) * k_inverse * state[i * DV] * decay;
  const float delta = float(beta[head]) * (float(v[head * DV + threadIdx.x]) - recalled);
  float sum = 0;
  for (int i = 0; i < DK; ++i) {
    state[i * DV] = state[i * DV] * decay + float(k[i]) * k_inverse * delta;
    sum += float(q[i]) * state[i * DV];
  }
  out[head * DV + threadIdx.x] = sum * InverseLength(q, DK) / sqrtf(DK);
}

extern "C" void solve(const bf16* q, const bf16* k, const bf16* v, const float* g, const bf16* beta,
                      bf16* out, float* state, int B, int HV, int HK, int DK, int DV,
                      cudaStream_t stream) {
  step<<<B * HV, DV, 0, stream>>>(q, k, v, g, beta, out, state, HV / HK, DK, DV);
}
