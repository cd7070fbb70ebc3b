#include "blocks/edges.cuh"
#include "blocks/linear.cuh"
#include "blocks/norm.cuh"

__device__ float generate_x(const Args& a, Random random, int i) {
  if (AtEdges(a)) return WideRow(random, "x", i, a.K);
  return NormInput(random, "x", i, a.K);
}

__device__ float generate_norm_weight(const Args& a, Random random, int i) {
  return NormWeight(random, "norm weight", i, a.K);
}

__device__ float generate_w(const Args& a, Random random, int i) {
  return Weight(random, "w", i, a.K);
}

__device__ Real inverse_rms(const Args& a, const Row& row, int) {
  return InverseRms(a.x + row.index * a.K, a.K, a.eps);
}

__device__ Real h(const Args& a, const Row& row, int j) {
  return Normalised(a.x[row.index * a.K + j], row.inverse_rms[0], a.norm_weight[j]);
}

__device__ Real q(const Args& a, const Row& row, int n) { return Linear(row.h, a.w, n, a.K); }

__device__ Real k(const Args& a, const Row& row, int n) {
  return Linear(row.h, a.w, a.NQ + n, a.K);
}

__device__ Real v(const Args& a, const Row& row, int n) {
  return Linear(row.h, a.w, a.NQ + a.NKV + n, a.K);
}
