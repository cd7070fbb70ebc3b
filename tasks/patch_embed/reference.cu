#include "blocks/edges.cuh"
#include "blocks/linear.cuh"

__device__ float generate_patches(const Args& a, Random random, int i) {
  if (AtEdges(a)) return EdgeRow(random, "patches", i, a.K);
  return Activation(random, "patches", i, a.K, -2, 1);
}

__device__ float generate_w(const Args& a, Random random, int i) {
  return Weight(random, "w", i, a.K);
}

__device__ float generate_bias(const Args&, Random random, int i) {
  return random("bias", i).Normal() / 2;
}

__device__ float generate_table(const Args&, Random random, int i) {
  return random("table", i).Normal();
}

__device__ int generate_corners(const Args& a, Random random, int i) {
  if (AtEdges(a)) return EdgeIndex(random("corner", i), a.P);
  return random("corner", i).Below(a.P);
}

__device__ float generate_blend(const Args&, Random random, int i) {
  const float down = random("down", i / 4).Uniform();
  const float right = random("right", i / 4).Uniform();
  return (i & 2 ? down : 1 - down) * (i & 1 ? right : 1 - right);
}

__device__ Real Position(const Args& a, Index m, int n) {
  Real sum = 0;
  for (Index j = 4 * m; j < 4 * m + (Step("the last corner") ? 4 : 3); ++j) {
    sum =
        sum + Real(Step("the blend") ? a.blend[j] : 0.25f) * Real(a.table[a.corners[j] * a.N + n]);
  }
  return Round<bf16>(sum);
}

__device__ Real y(const Args& a, const Row& row, int n) {
  const Real h =
      Linear(a.patches + row.index * a.K, a.w, Step("the bias") ? Real(a.bias[n]) : 0, n, a.K);
  return Round<bf16>(Step("the position") ? h + Position(a, row.index, n) : h);
}
