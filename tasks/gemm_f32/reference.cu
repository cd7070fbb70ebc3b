#include "blocks/inputs.cuh"

__device__ float generate_a(const Args& a, Random random, int i) {
  return Activation(random, "a", i, a.K, -4, 4);
}

__device__ float generate_w(const Args& a, Random random, int i) {
  return Weight(random, "w", i, a.K);
}

__device__ Real c(const Args& a, const Row& row, int n) {
  const float* x = a.a + row.index * a.K;
  const float* w = a.w + Index{n} * a.K;
  return Sum(a.K, [=](int k) { return Real(x[k]) * Real(w[k]); });
}
