#include "blocks/quantize.cuh"

__device__ float generate_x(const Args&, Random random, int i) {
  return BlockedActivation(random, i, 32, -20, 20);
}

__device__ Real scales(const Args& a, const Row& row, int block) {
  const float amax = LargestSize(a.x + row.index * a.K + block * 32, 32).value;
  const int scale = (__float_as_int(amax) >> 23) - 2;
  return Step("the least scale") ? max(scale, 0) : scale & 255;
}

__device__ Real q(const Args& a, const Row& row, int pair) {
  const bf16* x = a.x + row.index * a.K + 2 * pair;
  const int exponent = 254 - static_cast<int>(row.scales[pair / 16].value);
  const float factor = Step("the division by the scale") ? __int_as_float(exponent << 23) : 1;
  return PackFp4(x[0] * factor, x[1] * factor);
}
