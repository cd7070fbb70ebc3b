#include "blocks/edges.cuh"
#include "blocks/steps.cuh"

__device__ float generate_a(const Args& a, Random random, int i) {
  if (AtEdges(a)) return EdgeRow(random, "a", i, a.K);
  return Activation(random, "a", i, a.K, -4, 4);
}

__device__ int generate_w(const Args& a, Random random, int i) {
  if (AtEdges(a)) return EdgeInt8Code(random, "w", i, a.K);
  return Int8Code(random("w", i));
}

__device__ float generate_w_scale(const Args&, Random random, int i) {
  return random("w scale", i).Scale(-13, -9);
}

__device__ Real c(const Args& a, const Row& row, int n) {
  const bf16* x = a.a + row.index * a.K;
  const signed char* w = a.w + Index{n} * a.K;
  const float scale = Step("the scale") ? float(a.w_scale[n]) : 1;
  const Real sum = Sum(a.K, [=](int k) { return Product(Round<bf16>(w[k] * scale), x[k]); });
  return Round<bf16>(Round<bf16>(sum));  // Before and after a scale that is applied last.
}
