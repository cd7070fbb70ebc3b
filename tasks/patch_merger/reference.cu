#include "blocks/edges.cuh"
#include "blocks/linear.cuh"
#include "blocks/norm.cuh"

__device__ float generate_x(const Args& a, Random random, int i) {
  if (AtEdges(a)) return WideRow(random, "x", i, a.H);
  return OffsetNormInput(random, "x", i, a.H, i / (4 * a.H));
}

__device__ float generate_norm_weight(const Args& a, Random random, int i) {
  return NormWeight(random, "norm weight", i, a.H);
}

__device__ float generate_norm_bias(const Args&, Random random, int i) {
  return random("norm bias", i).Normal();
}

__device__ float generate_w1(const Args& a, Random random, int i) {
  return Weight(random, "w1", i, 4 * a.H);
}

__device__ float generate_b1(const Args&, Random random, int i) { return random("b1", i).Normal(); }

__device__ float generate_w2(const Args& a, Random random, int i) {
  return Weight(random, "w2", i, 4 * a.H);
}

__device__ float generate_b2(const Args&, Random random, int i) { return random("b2", i).Normal(); }

__device__ const bf16* Patch(const Args& a, const Row& row, int p) {
  return a.x + (row.index * 4 + p) * a.H;
}

__device__ Real mean(const Args& a, const Row& row, int p) { return Mean(Patch(a, row, p), a.H); }

__device__ Real inverse_deviation(const Args& a, const Row& row, int p) {
  return InverseDeviation(Patch(a, row, p), a.H, row.mean[p], a.eps);
}

__device__ Real z(const Args& a, const Row& row, int j) {
  const int p = j / a.H;
  const int h = j % a.H;
  return LayerNormalised(Patch(a, row, p)[h], row.mean[p], row.inverse_deviation[p],
                         a.norm_weight[h], a.norm_bias[h]);
}

__device__ Real hidden(const Args& a, const Row& row, int i) {
  const Real u = Linear(row.z, a.w1, Step("b1") ? Real(a.b1[i]) : 0, i, 4 * a.H);
  return Round<bf16>(Step("GELU") ? Gelu(u) : u);
}

__device__ Real y(const Args& a, const Row& row, int n) {
  return Linear(row.hidden, a.w2, Step("b2") ? Real(a.b2[n]) : 0, n, 4 * a.H);
}
