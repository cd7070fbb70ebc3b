#include "blocks/inputs.cuh"
#include "blocks/linear.cuh"

__device__ int generate_a(const Args&, Random random, int i) { return Int8Code(random("a", i)); }

__device__ int generate_w(const Args&, Random random, int i) { return Int8Code(random("w", i)); }

__device__ float generate_a_scale(const Args&, Random random, int i) {
  return random("a scale", i).Scale(-9, -2);
}

__device__ float generate_w_scale(const Args&, Random random, int i) {
  return random("w scale", i).Scale(-13, -9);
}

__device__ Real c(const Args& a, const Row& row, int n) {
  const signed char* x = a.a + row.index * a.K;
  const signed char* w = a.w + Index{n} * a.K;
  const float sum = ExactSum(a.K, [=](int k) { return x[k] * w[k]; });
  const float scale =
      __fmul_rn(Step("a's scale") ? a.a_scale[row.index] : 1, Step("w's scale") ? a.w_scale[n] : 1);
  return bf16(__fmul_rn(sum, scale));
}
