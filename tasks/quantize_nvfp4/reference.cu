#include "blocks/edges.cuh"
#include "blocks/quantize.cuh"

__device__ float generate_x(const Args& a, Random random, int i) {
  if (AtEdges(a)) return 1024 * EdgeRow(random, "x", i, 16, 10);
  return BlockedActivation(random, i, 16, -14, 7);
}

__device__ float generate_global_scale(const Args& a, Random random, int) {
  const Draw draw = random("global scale");
  if (AtEdges(a)) return draw.Scale(-9, -8);
  return a.distribution == Distribution::tied ? 64 : draw.Scale(3, 6);
}

__device__ float GlobalScale(const Args& a) {
  return Step("the global scale") ? a.global_scale[0] : 1;
}

__device__ Real scales(const Args& a, const Row& row, int block) {
  const float amax = LargestSize(a.x + row.index * a.K + block * 16, 16).value;
  return float(e4m3(__fdiv_rn(__fmul_rn(amax, GlobalScale(a)), 6)));
}

__device__ Real q(const Args& a, const Row& row, int pair) {
  const bf16* x = a.x + row.index * a.K + 2 * pair;
  const float scale = row.scales[pair / 8].value;
  const float factor =
      scale == 0 && Step("the case of a zero scale") ? 0 : __fdiv_rn(GlobalScale(a), scale);
  return PackFp4(__fmul_rn(x[0], factor), __fmul_rn(x[1], factor));
}
