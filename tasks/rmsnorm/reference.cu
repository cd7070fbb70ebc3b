#include "blocks/edges.cuh"
#include "blocks/norm.cuh"

__device__ float generate_x(const Args& a, Random random, int i) {
  if (AtEdges(a)) return EdgeRow(random, "x", i, a.N);
  return NormInput(random, "x", i, a.N);
}

__device__ float generate_w(const Args& a, Random random, int i) {
  return NormWeight(random, "w", i, a.N);
}

__device__ Real inverse_rms(const Args& a, const Row& row, int) {
  return InverseRms(a.x + row.index * a.N, a.N, a.eps);
}

__device__ Real y(const Args& a, const Row& row, int n) {
  return Normalised(a.x[row.index * a.N + n], row.inverse_rms[0], a.w[n]);
}
