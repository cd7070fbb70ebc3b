#include "blocks/quantize.cuh"

__device__ float generate_x(const Args&, Random random, int i) {
  return BlockedActivation(random, i, 128, -17, 8);
}

__device__ Real scales(const Args& a, const Row& row, int group) {
  const float amax = LargestSize(a.x + row.index * a.K + group * 128, 128).value;
  return __fdiv_rn(Step("the least scale") ? fmaxf(amax, 0x1p-13f) : amax, kLargestFp8);
}

__device__ Real q(const Args& a, const Row& row, int k) {
  const float x = a.x[row.index * a.K + k];
  const float scale = row.scales[k / 128].value;
  return float(e4m3(Step("the exact division") ? __fdiv_rn(x, scale) : x * __frcp_rn(scale)));
}
