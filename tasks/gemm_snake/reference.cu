#include "blocks/edges.cuh"
#include "blocks/functions.cuh"
#include "blocks/linear.cuh"

__device__ float generate_a(const Args& a, Random random, int i) {
  if (AtEdges(a)) return EdgeRow(random, "a", i, a.K);
  return Activation(random, "a", i, a.K, -2, 1);
}

__device__ float generate_w(const Args& a, Random random, int i) {
  return Weight(random, "w", i, a.K);
}

__device__ float generate_bias(const Args&, Random random, int i) {
  return random("bias", i).Normal() / 2;
}

__device__ float generate_alpha(const Args&, Random random, int i) {
  return random("alpha", i).Scale(-2, 1);
}

__device__ Real c(const Args& a, const Row& row, int n) {
  const Real h = Linear(a.a + row.index * a.K, a.w, Step("the bias") ? Real(a.bias[n]) : 0, n, a.K);
  return Round<bf16>(Snake(h, float(a.alpha[n])));
}
