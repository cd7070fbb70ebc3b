#include "blocks/edges.cuh"

__device__ float generate_a(const Args& a, Random random, int i) {
  if (AtEdges(a)) return EdgeRow(random, "a", i, a.K);
  return Activation(random, "a", i, a.K, -4, 4);
}

// Always of both signs: in a sum of one sign, what tensor cores cut off adds up beyond the bound.
__device__ float generate_w(const Args& a, Random random, int i) {
  return Weight(random, "w", i, a.K);
}

__device__ Real c(const Args& a, const Row& row, int n) {
  const float* x = a.a + row.index * a.K;
  const float* w = a.w + Index{n} * a.K;
  return Sum(a.K, [=](int k) { return Real(x[k]) * Real(w[k]); });
}
