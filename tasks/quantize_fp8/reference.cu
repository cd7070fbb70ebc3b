#include "blocks/edges.cuh"
#include "blocks/quantize.cuh"
#include "blocks/submitted.cuh"

__device__ float generate_x(const Args& a, Random random, int i) {
  if (AtEdges(a)) return EdgeRow(random, "x", i, 128);
  return BlockedActivation(random, i, 128, -17, 8);
}

__device__ Real scales(const Args& a, const Row& row, int group) {
  const float amax = LargestSize(a.x + row.index * a.K + group * 128, 128).value;
  const float submitted = Submitted(a).scales[row.index * (a.K / 128) + group];
  return fmaxf(__fdiv_rn(amax, kLargestFp8), kernelgate::LeastScale(submitted));
}

__device__ Real q(const Args& a, const Row& row, int k) {
  const float x = a.x[row.index * a.K + k];
  const float scale = row.scales[k / 128].value;
  if (scale == 0) return 0;
  return float(e4m3(Step("the exact division") ? __fdiv_rn(x, scale) : x * __frcp_rn(scale)));
}
