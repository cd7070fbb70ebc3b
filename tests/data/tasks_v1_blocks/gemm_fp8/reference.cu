#include "blocks/inputs.cuh"
#include "blocks/linear.cuh"
#include "blocks/quantize.cuh"

__device__ float generate_a(const Args& a, Random random, int i) {
  return Activation(random, "a", i, a.K, -2, 3);
}

__device__ float generate_w(const Args&, Random random, int i) {
  return 64 * random("w", i).Normal();
}

__device__ float generate_a_scale(const Args&, Random random, int) {
  return random("a scale").Scale(-4, -3);
}

__device__ float generate_w_scale(const Args& a, Random random, int i) {
  return random("w scale", i).Scale(-7, -5) / sqrtf(a.K);
}

// A quotient that is nearly a tie may round either way.
__device__ Real a8(const Args& a, const Row& row, int k) {
  const float quotient = (Real(a.a[row.index * a.K + k]) / a.a_scale[0]).value;
  if (!Step("the conversion to fp8")) return quotient;
  if (fabsf(quotient) > kLargestFp8 && !Step("the saturation")) return quotient;
  const float step = e4m3(quotient * (1 + 0x1p-21f)) - e4m3(quotient * (1 - 0x1p-21f));
  return WithError(float(e4m3(quotient)), 2 * step);
}

__device__ Real c(const Args& a, const Row& row, int n) {
  const e4m3* w = a.w + Index{n} * a.K;
  const Real sum = Fp8Sum(a.K, [&](int k) { return Product(row.a8[k], float(w[k])); });
  return Round<bf16>(sum * (Step("a's scale") ? a.a_scale[0] : 1) *
                     (Step("w's scale") ? a.w_scale[n] : 1));
}
