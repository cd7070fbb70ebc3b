#include "blocks/edges.cuh"
#include "blocks/steps.cuh"

__device__ float generate_a(const Args& a, Random random, int i) {
  if (AtEdges(a)) return EdgeRow(random, "a", i, a.K);
  return Activation(random, "a", i, a.K, -4, 4);
}

__device__ int generate_w(const Args&, Random random, int i) { return random("w", i).Below(256); }

__device__ float generate_scales(const Args& a, Random random, int i) {
  const Draw draw = random("scale", i);
  return AtEdges(a) ? copysignf(draw.Scale(-16, 0), draw.Normal()) : draw.Scale(-9, -7);
}

__device__ int generate_zeros(const Args&, Random random, int i) {
  return random("zero", i).Below(16);
}

// Element i of the whole matrix.
__device__ Real Dequantised(const Args& a, int i) {
  const int code = a.w[i / 2] >> (Step("the order of the halves") ? i % 2 : 1 - i % 2) * 4 & 15;
  const int zero = Step("the zero point") ? a.zeros[i / 128] : 8;
  return Round<bf16>((code - zero) * (Step("the scale") ? float(a.scales[i / 128]) : 1));
}

__device__ Real c(const Args& a, const Row& row, int n) {
  const bf16* x = a.a + row.index * a.K;
  return Round<bf16>(Sum(a.K, [&](int k) { return Product(Dequantised(a, n * a.K + k), x[k]); }));
}
